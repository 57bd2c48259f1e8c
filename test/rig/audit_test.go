package rig

import (
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestAuditFindsEachKindOfFault(t *testing.T) {
	const (
		first    = `{"id":1,"ts":"2024-03-01T09:00:00Z","text":"a"}`
		second   = `{"id":2,"ts":"2024-03-01T10:00:00Z","text":"b"}`
		kept     = `{"partition":0,"offset":2}`
		nine     = "dt=2024-03-01/hr=09/part-0-0"
		nineMore = "dt=2024-03-01/hr=09/part-0-1"
		ten      = "dt=2024-03-01/hr=10/part-0-0"
		bad      = ".bad/part-0-0.json"
		epoch    = ".bucketsink/layout-1/live/subtask-0/epoch-1/"
		removed  = "removed"
	)
	type files = map[string]string
	sound := files{nine: first + "\n", ten: second + "\n", bad: kept + "\n", epoch + "checkpoint.json": "{}"}
	for name, c := range map[string]struct {
		changes files
		want    []string
	}{
		"sound":       {},
		"moved":       {changes: files{ten: removed, "_moved/" + ten + ".1": second}},
		"lost":        {files{ten: removed}, []string{"lost events"}},
		"doubled":     {files{nineMore: first}, []string{"doubled events"}},
		"misplaced":   {files{ten: removed, nineMore: second}, []string{"events in the wrong bucket"}},
		"altered":     {files{ten: second + " "}, []string{"altered events"}},
		"aborted":     {files{nineMore: `{"id":3}`}, []string{"events that the topic does not have"}},
		"torn":        {files{nineMore: first[:9]}, []string{"lines that are no event"}},
		"empty":       {files{nineMore: ""}, []string{"empty files"}},
		"hidden":      {files{ten: removed, "." + ten: second}, []string{"files that Hive would not see", "lost events"}},
		"staged":      {files{epoch + "1-1.inprogress": first}, []string{"files left staged"}},
		"changed":     {files{nine: first}, []string{"finished files that changed"}},
		"renamed":     {files{nine: removed, nineMore: first}, []string{"finished files that are gone"}},
		"bad lost":    {files{bad: removed}, []string{"lost bad records"}},
		"bad doubled": {files{bad: kept + "\n" + kept}, []string{"doubled bad records"}},
	} {
		t.Run(name, func(t *testing.T) {
			output, tree := maps.Clone(sound), fstest.MapFS{}
			maps.Copy(output, c.changes)
			for file, content := range output {
				if content != removed {
					tree[file] = &fstest.MapFile{Data: []byte(content)}
				}
			}
			root := t.TempDir()
			if err := os.CopyFS(root, tree); err != nil {
				t.Fatal(err)
			}

			a := newAudit(Options{}.withDefaults(), map[string]uint32{nine: crc32.ChecksumIEEE([]byte(sound[nine]))})
			for offset, value := range []string{first, second, `{"ts":`} {
				a.expect(&kgo.Record{Offset: int64(offset), Value: []byte(value)})
			}
			if err := a.inspect(root); err != nil {
				t.Fatal(err)
			}
			if got := slices.Sorted(maps.Keys(a.faults)); !slices.Equal(got, c.want) {
				t.Errorf("found %q, want %q", got, c.want)
			}
		})
	}
}
