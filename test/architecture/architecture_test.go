// Package architecture_test holds the project to what its manual says of it.
package architecture_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const root = "../.."

var (
	packageRow = regexp.MustCompile(`(?m)^\| (\d+) \|([^|]*)\|[^|]*\|([^|]*)\|$`)
	quoted     = regexp.MustCompile("`([^`]+)`")
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	testName   = regexp.MustCompile(`(?m)^func Test(\w+)`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
)

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// familyOf is the entry of the table that covers a package: itself, or the directory that it is under.
func familyOf(pkg string) string {
	levels := strings.Split(strings.TrimPrefix(pkg, "bucketsink/"), "/")
	if levels[0] == "internal" || levels[0] == "cmd" {
		return levels[0] + "/" + levels[1]
	}
	return levels[0]
}

// readTable returns each family's row, and the one family that may import each of some libraries.
func readTable(t *testing.T) (rows map[string]int, importers map[string]string) {
	t.Helper()
	rows, importers = map[string]int{}, map[string]string{}
	for _, row := range packageRow.FindAllStringSubmatch(read(t, root+"/docs/design.md"), -1) {
		for _, family := range quoted.FindAllStringSubmatch(row[2], -1) {
			rows[family[1]], _ = strconv.Atoi(row[1]) // the pattern matched digits
			if library := quoted.FindStringSubmatch(row[3]); library != nil {
				importers["github.com/"+library[1]] = family[1]
			}
		}
	}
	return rows, importers
}

func TestAPackageImportsOnlyEarlierRows(t *testing.T) {
	rows, importers := readTable(t)
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "bucketsink/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		family := familyOf(names[0])
		if family == "test" {
			continue
		}
		if _, listed := rows[family]; !listed {
			t.Errorf("docs/design.md lacks %s", family)
		}
		found[family] = true
		for _, imported := range names[1:] {
			row, listed := rows[familyOf(imported)]
			if strings.HasPrefix(imported, "bucketsink/") && familyOf(imported) != family && (!listed || row >= rows[family]) {
				t.Errorf("%s imports %s, which is in no earlier row", names[0], imported)
			}
			for library, only := range importers {
				if strings.HasPrefix(imported, library) && family != only {
					t.Errorf("%s imports %s, which is for %s alone", names[0], imported, only)
				}
			}
		}
	}
	if len(found) != len(rows) || len(importers) == 0 {
		t.Errorf("the table has %d packages and %d libraries, and the code has %d packages", len(rows), len(importers), len(found))
	}
}

// `make test-cluster` picks its tests by name, so one that is named otherwise would never run.
func TestEveryTestThatNeedsServersIsNamedSo(t *testing.T) {
	const template = `{{range .IgnoredGoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	ignored, err := exec.Command("go", "list", "-e", "-f", template, root+"/...", root+"/test/cluster", root+"/test/warehouse").Output()
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for file := range strings.Lines(string(ignored)) {
		for _, match := range testName.FindAllStringSubmatch(read(t, strings.TrimSpace(file)), -1) {
			if found++; !strings.HasPrefix(match[1], "Cluster") && match[1] != "Main" {
				t.Errorf("Test%s in %s", match[1], file)
			}
		}
	}
	if found == 0 {
		t.Error("no such test was found")
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages:", err)
	}
	for _, page := range append(pages, root+"/README.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !hasHeading(read(t, target), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}

func hasHeading(page, slug string) bool {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == slug {
			return true
		}
	}
	return false
}
