package external

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// chooseLinks links each dependency, but never so that a file which the run
// writes would land in the user's own folder.
func (c *command) chooseLinks(depends, written []string) {
	within := func(path, folder string) bool {
		return folder == "." || strings.HasPrefix(filepath.Clean(path)+string(filepath.Separator), folder+string(filepath.Separator))
	}
	for _, name := range slices.Sorted(slices.Values(depends)) {
		name = filepath.Clean(name)
		switch {
		case !filepath.IsLocal(name) || slices.ContainsFunc(c.links, func(link string) bool { return within(name, link) }):
		case name == "." || slices.ContainsFunc(written, func(w string) bool { return w != "" && within(w, name) }):
			entries, _ := os.ReadDir(filepath.Join(c.spec.Dir, name)) // none, if it is the written file itself
			var inside []string
			for _, entry := range entries {
				if !isByproduct(entry.Name()) {
					inside = append(inside, filepath.Join(name, entry.Name()))
				}
			}
			c.chooseLinks(inside, written)
		default:
			c.links = append(c.links, name)
		}
	}
}

// furnish puts the filled templates and the dependencies in the scratch folder.
func (c *command) furnish(scratch string, values map[string]string) error {
	var errs []error
	place := func(name string) string {
		path := filepath.Join(scratch, name)
		if folder := filepath.Dir(path); folder != scratch {
			errs = append(errs, os.MkdirAll(folder, 0o777))
		}
		return path
	}
	for name, t := range c.files {
		errs = append(errs, os.WriteFile(place(name), []byte(t.fill(values)), 0o666))
	}
	for _, name := range c.links {
		errs = append(errs, link(filepath.Join(c.spec.Dir, name), place(name)))
	}
	if c.spec.OutputFile != "" {
		place(c.spec.OutputFile)
	}
	return errors.Join(errs...)
}

// link falls back on a copy, since Windows lets few users make links.
func link(from, to string) error {
	if os.Symlink(from, to) == nil {
		return nil
	}
	if !isFile(from) {
		return os.CopyFS(to, os.DirFS(from))
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o777)
}
