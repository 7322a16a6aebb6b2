// Command notices writes THIRD_PARTY_LICENSES.txt from what a released brink holds:
// the Go runtime, the modules linked on any platform, and the scripts in its reports.
//
// The folder bundled has the licences of packages that the D3 and Plot scripts carry
// inside them, where those name other authors or terms than D3's and Plot's own.
package main

//go:generate go run .

import (
	"bytes"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	root   = "../.."
	target = root + "/THIRD_PARTY_LICENSES.txt"
)

// licenceName matches a file of terms, or a folder of them.
var licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents|third_party_licenses)(\.(txt|md))?$`)

func main() {
	text, err := notices()
	if err == nil {
		err = os.WriteFile(target, text, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// notices gives each distinct licence text once, under the names of all that it covers.
func notices() ([]byte, error) {
	paths, err := licences()
	if err != nil {
		return nil, err
	}
	var texts []string
	covers := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		content, err := os.ReadFile(paths[name])
		if err != nil {
			return nil, err
		}
		text := strings.TrimSpace(strings.ReplaceAll(string(content), "\r\n", "\n"))
		if covers[text] == nil {
			texts = append(texts, text)
		}
		covers[text] = append(covers[text], name)
	}
	out := []byte("brink contains the following works of others. \"go generate ./internal/notices\" writes this file.\n")
	rule := strings.Repeat("=", 80)
	for _, text := range texts {
		out = fmt.Appendf(out, "\n%s\n%s\n%[1]s\n\n%[3]s\n", rule, strings.Join(covers[text], "\n"), text)
	}
	return out, nil
}

// licences maps the name of each licence to its file.
func licences() (map[string]string, error) {
	paths := map[string]string{}
	for _, folder := range []string{root + "/report/assets", "bundled"} {
		files, _ := filepath.Glob(folder + "/*.LICENSE") // the pattern is well formed
		for _, file := range files {
			paths[strings.TrimSuffix(filepath.Base(file), ".LICENSE")+" (JavaScript in reports)"] = file
		}
	}
	modules, err := linkedModules()
	if err != nil {
		return nil, err
	}
	for module, dir := range modules {
		files, err := licencesIn(dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			paths[module+" ("+file+")"] = filepath.Join(dir, file)
		}
	}
	// Some distributions of Go keep its licence elsewhere. Its x modules have the same files.
	for _, file := range []string{"LICENSE", "PATENTS"} {
		paths["Go's runtime and standard library ("+file+")"] = filepath.Join(modules["golang.org/x/sys"], file)
	}
	return paths, nil
}

// linkedModules maps the path of each module in the command to its folder.
func linkedModules() (map[string]string, error) {
	modules := map[string]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		cmd := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", root+"/cmd/brink")
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("listing the modules for %s: %w", system, err)
		}
		for line := range bytes.Lines(out) {
			if path, dir, ok := strings.Cut(strings.TrimSpace(string(line)), " "); ok {
				modules[path] = dir
			}
		}
	}
	return modules, nil
}

// licencesIn lists the files of terms at the top of a module.
func licencesIn(dir string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(path, "/")
		switch wanted := licenceName.MatchString(top); {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && !wanted:
			return fs.SkipDir
		case !entry.IsDir() && wanted:
			files = append(files, path)
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s has no licence file", dir)
	}
	return files, err
}
