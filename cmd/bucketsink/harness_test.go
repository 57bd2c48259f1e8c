package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bucketsink/internal/commit"
	"bucketsink/internal/fault"
	"bucketsink/internal/kafka/kafkatest"
	"bucketsink/internal/record"
)

// testJob runs command lines in this process, against a fake broker and a local directory.
type testJob struct {
	t     *testing.T
	kafka *kafkatest.Cluster
	dir   string // the output
	flags []string
	stdin string
}

// byEventTime lands what event makes in hourly buckets.
const byEventTime = `
[input]
format = "json"
[time]
zone = "UTC"
field = "ts"
`

func event(id, hour int) string {
	return fmt.Sprintf(`{"id":%d,"ts":"2024-03-01 %02d:30:00"}`, id, hour)
}

// events makes those with ids from first up to but not including end.
func events(first, end, hour int) []string {
	var values []string
	for id := first; id < end; id++ {
		values = append(values, event(id, hour))
	}
	return values
}

func partition(number int) record.Partition {
	return record.Partition{Topic: "events", Number: int32(number)}
}

// newTestJob makes the topic "events" and a config. The brokers, the topic and the output are set for it.
func newTestJob(t *testing.T, partitions int, config string) *testJob {
	t.Helper()
	file := filepath.Join(t.TempDir(), "job.toml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	j := &testJob{t: t, kafka: kafkatest.Start(t), dir: filepath.Join(t.TempDir(), "out"), flags: []string{"-c", file}}
	j.kafka.CreateTopic("events", partitions)
	j.set("kafka.brokers="+j.kafka.Brokers()[0], "kafka.topics=events", "output.path=file://"+j.dir)
	return j
}

// set overrides settings for all later command lines.
func (j *testJob) set(settings ...string) {
	for _, setting := range settings {
		j.flags = append(j.flags, "--set", setting)
	}
}

// command is a command line that has been started.
type command struct {
	t              *testing.T
	stdout, stderr text
	signal         context.CancelFunc
	wait           func() fault.Code
}

type text struct {
	mu      sync.Mutex
	builder strings.Builder
}

func (t *text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.builder.Write(p)
}

func (t *text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.builder.String()
}

func (j *testJob) start(args ...string) *command {
	ctx, signal := context.WithTimeout(j.t.Context(), 2*time.Minute)
	c, ended := &command{t: j.t, signal: signal}, make(chan fault.Code, 1)
	c.wait = sync.OnceValue(func() fault.Code { return <-ended })
	args, stdin := slices.Concat(j.flags, args), strings.NewReader(j.stdin)
	go func() { ended <- execute(ctx, args, stdin, &c.stdout, &c.stderr) }()
	j.t.Cleanup(func() {
		c.signal()
		if code := c.wait(); j.t.Failed() {
			j.t.Logf("%v exited %d\n%s%s", args, code, &c.stdout, &c.stderr)
		}
	})
	return c
}

// expect waits for the command's end, checks its exit code and that its output has some phrases, and returns its stdout.
func (c *command) expect(code fault.Code, phrases ...string) string {
	c.t.Helper()
	if got := c.wait(); got != code {
		c.t.Fatalf("exit code %d, want %d", got, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(c.stdout.String()+c.stderr.String(), phrase) {
			c.t.Errorf("the output lacks %q", phrase)
		}
	}
	return c.stdout.String()
}

// stop is SIGTERM, and expects a clean end.
func (c *command) stop() {
	c.t.Helper()
	c.signal()
	c.expect(0)
}

func (j *testJob) runOnce(args ...string) string {
	j.t.Helper()
	return j.start(append([]string{"run", "--once"}, args...)...).expect(0)
}

// files returns the content of everything in the output but the state, by path.
func (j *testJob) files() map[string]string {
	files := map[string]string{}
	output := os.DirFS(j.dir)
	_ = fs.WalkDir(output, ".", func(name string, entry fs.DirEntry, err error) error { // the output may not exist yet
		if name == commit.StateDir {
			return fs.SkipDir
		}
		if content, unread := fs.ReadFile(output, name); err == nil && unread == nil && !entry.IsDir() {
			files[name] = string(content)
		}
		return err
	})
	return files
}

// lines returns those of the text files that Hive would see, sorted.
func (j *testJob) lines() []string {
	var lines []string
	for name, content := range j.files() {
		if !strings.HasPrefix(name, ".") {
			for line := range strings.Lines(content) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// wantLines checks that exactly these lines have landed, and that nothing staged is left.
func (j *testJob) wantLines(groups ...[]string) {
	j.t.Helper()
	if got, want := j.lines(), slices.Sorted(slices.Values(slices.Concat(groups...))); !slices.Equal(got, want) {
		j.t.Errorf("%d lines landed, want %d:\n got %.600q\nwant %.600q", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
	if staged := j.staged(); len(staged) > 0 {
		j.t.Errorf("still staged: %v", staged)
	}
}

func (j *testJob) wantFiles(names ...string) {
	j.t.Helper()
	if got := slices.Sorted(maps.Keys(j.files())); !slices.Equal(got, names) {
		j.t.Errorf("files = %q, want %q", got, names)
	}
}

func (j *testJob) staged() []string {
	staged, _ := filepath.Glob(filepath.Join(j.dir, commit.StateDir, "*/*/*/*/*.inprogress")) // the pattern is well formed
	return staged
}
