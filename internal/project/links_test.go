package project

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\p{L}\p{N}_ -]`)
)

// links returns the page's links within the repository, as paths from its root.
func (p Page) links() (targets []string) {
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.Prose, ""), -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, p.Path+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(p.Path), target))
		}
	}
	return targets
}

// anchors are the names that GitHub gives the page's headings.
func (p Page) anchors() (names []string) {
	for _, match := range heading.FindAllStringSubmatch(p.Prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, page := range Pages(t) {
		for _, target := range page.links() {
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := os.Stat(path.Join(Root, file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page.Path, file)
			} else if anchor != "" && !slices.Contains(Read(t, file).anchors(), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page.Path, target)
			}
		}
	}
}

func TestTheIndexesAreComplete(t *testing.T) {
	contents, benchmarks := Read(t, "README.md").links(), Read(t, "docs/benchmarks.md").links()
	for _, page := range Pages(t) {
		if !strings.HasPrefix(page.Path, "docs/") {
			continue
		}
		if !slices.Contains(contents, page.Path) {
			t.Errorf("README.md does not list %s", page.Path)
		}
		if slices.Contains(page.anchors(), "speed") && !slices.Contains(benchmarks, page.Path+"#speed") {
			t.Errorf("docs/benchmarks.md does not list %s#speed", page.Path)
		}
	}
}
