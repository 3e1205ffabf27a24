package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strconv"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const usualPage, longestPage = 100, 1000

// paginate sorts items by a key that no two share, and returns the page that the query asks
// for. The cursor is the last item's key, so it stays right when items come and go.
func paginate[T any, Key int64 | string](r *http.Request, longest int, items []T, key func(T) Key) (page apiv1.Page[T], err error) {
	query := r.URL.Query()
	limit, err := numberIn(r, "limit", usualPage, longest)
	if err != nil {
		return page, err
	}
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	page.Total = len(items)

	if text := query.Get("after"); text != "" {
		var after Key
		if _, err := fmt.Sscan(text, &after); err != nil || fmt.Sprint(after) != text {
			return page, noCursor(text)
		}
		items = items[sort.Search(len(items), func(i int) bool { return key(items[i]) > after }):]
	}
	if len(items) > limit {
		items, page.Next = items[:limit], fmt.Sprint(key(items[limit-1]))
	}
	page.Items = listed(items)
	return page, nil
}

// numberIn reads a parameter of the query.
func numberIn(r *http.Request, name string, usual, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, invalid(name, fmt.Sprintf("%s is %.80q", name, text), fmt.Sprint("write a whole number from 1 to ", most))
	}
	return n, nil
}

func noCursor(text string) error {
	return invalid("after", fmt.Sprintf("after is %.80q, which is no cursor of this list", text), "give the last page's next")
}

// refill returns the page with its items in another form.
func refill[T, U any](page apiv1.Page[T], items []U) apiv1.Page[U] {
	return apiv1.Page[U]{Items: items, Total: page.Total, Next: page.Next}
}
