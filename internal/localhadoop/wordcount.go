package localhadoop

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/child"
)

const (
	wordsPerMap = 20000
	vocabulary  = 1000
)

var progressLine = regexp.MustCompile(` map (\d+)% reduce (\d+)%`)

// WordCount describes a run of Hadoop's wordcount example.
type WordCount struct {
	Maps, Reducers int
	// Progress, if set, is called on the caller's goroutine at each change.
	Progress func(mapPercent, reducePercent int)
}

// WordCount runs the job on generated text and checks every count. If ctx ends,
// the client is killed, but the job stays with the ResourceManager.
func (c *Cluster) WordCount(ctx context.Context, job WordCount) error {
	if job.Maps < 1 || job.Reducers < 1 {
		return fmt.Errorf("a word count needs at least one map and one reducer, not %d and %d", job.Maps, job.Reducers)
	}
	dir, err := os.MkdirTemp(c.path("jobs"), "wordcount-")
	if err != nil {
		return err
	}
	input, output, log := filepath.Join(dir, "input"), filepath.Join(dir, "output"), filepath.Join(dir, "client.log")
	want, err := writeInput(input, job.Maps)
	if err != nil {
		return err
	}
	client, err := child.Start(c.Command("jar", c.home.examples, "wordcount",
		"-Dmapreduce.job.reduces="+strconv.Itoa(job.Reducers),
		// With no history server named, the client asks the RM how the job ended.
		// A site file cannot say so, as Hadoop skips an empty <value>.
		"-Dmapreduce.jobhistory.address=",
		input, output), log)
	if err != nil {
		return err
	}
	defer client.Kill()

	err = job.follow(ctx, client, log)
	if err == nil {
		err = checkOutput(output, job.Reducers, want)
	}
	if err != nil {
		return fmt.Errorf("word count: %w\n%s", err, client.LogTail())
	}
	return nil
}

// follow reports the progress in the client's log until the client ends.
func (job WordCount) follow(ctx context.Context, client *child.Process, log string) error {
	reported := 0
	for running := true; running; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-client.Done():
			running = false
		case <-time.After(100 * time.Millisecond):
		}
		if job.Progress == nil {
			continue
		}
		text, err := os.ReadFile(log)
		if err != nil {
			return err
		}
		for _, line := range progressLine.FindAllStringSubmatch(string(text), -1)[reported:] {
			mapPercent, _ := strconv.Atoi(line[1])
			reducePercent, _ := strconv.Atoi(line[2])
			job.Progress(mapPercent, reducePercent)
			reported++
		}
	}
	return client.Err()
}

// writeInput writes one small file, and so one split, for each map. It returns
// how often each word occurs.
func writeInput(dir string, maps int) (map[string]int, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	counts := map[string]int{}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range maps {
		var text []byte
		for range wordsPerMap {
			word := "word" + strconv.Itoa(random.IntN(vocabulary))
			counts[word]++
			text = fmt.Appendln(text, word)
		}
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("text-%d", i)), text, 0o644); err != nil {
			return nil, err
		}
	}
	return counts, nil
}

func checkOutput(dir string, reducers int, want map[string]int) error {
	// A client that learns of the end from the RM takes any finished job for a success.
	if _, err := os.Stat(filepath.Join(dir, "_SUCCESS")); err != nil {
		return errors.New("the job ended without committing its output")
	}
	seen := map[string]bool{}
	for i := range reducers {
		path := filepath.Join(dir, fmt.Sprintf("part-r-%05d", i))
		part, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(part)) {
			word, count, _ := strings.Cut(strings.TrimSpace(line), "\t")
			if seen[word] {
				return fmt.Errorf("%s counts %q a second time", path, word)
			}
			if count != strconv.Itoa(want[word]) {
				return fmt.Errorf("%s counts %q %s times, but the input has it %d times", path, word, count, want[word])
			}
			seen[word] = true
		}
	}
	if len(seen) != len(want) {
		return fmt.Errorf("%s has %d words, but the input has %d", dir, len(seen), len(want))
	}
	return nil
}
