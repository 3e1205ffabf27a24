package localhadoop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Report is what is known of a MapReduce job.
type Report struct {
	App string // the application's ID
	// Counters are the totals of a job that succeeded, by Hadoop's names: among them
	// TOTAL_LAUNCHED_MAPS, NUM_FAILED_MAPS, NUM_KILLED_MAPS, the same three for
	// REDUCES, and DATA_LOCAL_MAPS. One that stayed at 0 may be absent.
	Counters map[string]int64
}

// counters reads the history file, which an AM puts in place before it unregisters.
func (c *Cluster) counters(app string) (map[string]int64, error) {
	job := strings.Replace(app, "application", "job", 1)
	paths, _ := filepath.Glob(c.path("history", "*", job+"-*-SUCCEEDED-*.jhist"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no history of a job %q that succeeded", c.path("history"), job)
	}
	history, err := os.ReadFile(paths[0])
	if err != nil {
		return nil, err
	}
	_, finished, _ := bytes.Cut(history, []byte(`{"org.apache.hadoop.mapreduce.jobhistory.JobFinished":`))
	var event struct {
		TotalCounters struct {
			Groups []struct {
				Counts []struct {
					Name  string
					Value int64
				}
			}
		}
	}
	if err := json.NewDecoder(bytes.NewReader(finished)).Decode(&event); err != nil {
		return nil, fmt.Errorf("reading the end of the job in %s: %w", paths[0], err)
	}
	counters := map[string]int64{}
	for _, group := range event.TotalCounters.Groups {
		for _, count := range group.Counts {
			counters[count.Name] = count.Value
		}
	}
	return counters, nil
}
