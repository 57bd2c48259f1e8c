package config

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables of keys in docs/configuration.md")

func TestReferenceHasEveryKey(t *testing.T) {
	const page, marker = "../../docs/configuration.md", "-update -->\n"
	prose, tables, found := strings.Cut(string(must(os.ReadFile(page))), marker)
	want := referenceTables(newLoader("").settings)
	switch {
	case !found:
		t.Fatalf("%s has lost the line that ends in %q", page, marker)
	case *update:
		writeFile(t, page, prose+marker+want)
	case tables != want:
		t.Errorf("%s is out of date: run go test ./internal/config -run Reference -update", page)
	}
}

func referenceTables(settings []setting) string {
	var page strings.Builder
	heading := ""
	for _, s := range settings {
		title, name := "Top level", s.key
		if dot := strings.LastIndexByte(s.key, '.'); dot >= 0 {
			title, name = "`["+s.key[:dot]+"]`", s.key[dot+1:]
		}
		if title != heading {
			heading = title
			fmt.Fprintf(&page, "\n### %s\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n", title)
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", name, defaultCell(s.initial), s.kind.takes, s.meaning)
	}
	return page.String()
}

func defaultCell(initial any) string {
	switch initial := initial.(type) {
	case nil:
		return ""
	case string:
		return "`" + strconv.Quote(initial) + "`"
	}
	return fmt.Sprintf("`%v`", initial)
}
