package browser

import (
	"context"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Screen is a size, and the colours that its user prefers.
type Screen struct {
	name          string
	width, height int64
	scheme        string
}

// The screens of which there are screenshots.
var (
	Light     = Screen{"light", 1280, 800, "light"}
	Dark      = Screen{"dark", 1280, 800, "dark"}
	Phone     = Screen{"phone", 375, 760, "light"}
	DarkPhone = Screen{"phone-dark", 375, 760, "dark"}
)

// Use moves the page to a screen.
func (p *Page) Use(s Screen) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(s.width, s.height), chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}},
		})
		return err
	}))
}

// Screenshots saves the whole page as NAME-light.png, NAME-dark.png, NAME-phone.png and NAME-phone-dark.png
// in the folder that $BOBBIN_SCREENSHOTS names. Without that it does nothing.
func (p *Page) Screenshots(name string) {
	p.t.Helper()
	dir := os.Getenv("BOBBIN_SCREENSHOTS")
	if dir == "" {
		return
	}
	require.NoError(p.t, os.MkdirAll(dir, 0o755))
	for _, s := range []Screen{DarkPhone, Phone, Dark, Light} {
		p.Use(s)
		png := run(p, chromedp.FullScreenshot(100))
		require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+"-"+s.name+".png"), png, 0o644))
	}
}
