//go:build acceptance && unix

package project

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// tag is given to each clone, whose builds must then report it.
const tag = "v0.0.1"

// run runs a command in dir as a new user's shell would: with no choice of toolchain.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(usersEnvironment(), env...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// usersEnvironment undoes what make and "go test" add, which includes putting the
// vector toolchain first on the path.
func usersEnvironment() []string {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return strings.Contains(dir, "golang.org/toolchain@")
	})
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GOTOOLCHAIN", "GOEXPERIMENT", "GOROOT", "MAKEFLAGS", "MAKELEVEL"}, name)
	})
	// The flag is Go's default. Naming it overrides any others that this machine has set.
	return append(env, "GOFLAGS=-buildvcs=auto", "PATH="+strings.Join(path, string(filepath.ListSeparator)))
}

// clone checks out what is committed, through a URL.
func clone(t *testing.T) string {
	source, err := filepath.Abs(Root)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	run(t, dir, nil, "git", "clone", "-q", "--no-tags", "file://"+source, ".")
	run(t, dir, nil, "git", "tag", tag)
	return dir
}

// doesItsJob removes the checkout, then analyses a model in an empty folder with nothing on the path.
func doesItsJob(t *testing.T, checkout, brink, kernels string) {
	if err := os.RemoveAll(checkout); err != nil {
		t.Fatal(err)
	}
	dir, env := t.TempDir(), []string{"BRINK_CACHE=" + t.TempDir(), "PATH="}
	if got := run(t, dir, env, brink, "version"); !strings.HasPrefix(got, "brink "+tag+" ") || !strings.Contains(got, kernels) {
		t.Errorf("want %s and %q in:\n%s", tag, kernels, got)
	}
	var result struct {
		Brink  string
		Answer []string
		Tip    struct{ Folds []struct{ Parameter float64 } }
	}
	out := run(t, dir, env, brink, "analyse", "epidemic", "--set", "nodes=2000", "--param", "lambda", "--budget", "1000", "--out", "out", "--json")
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		t.Fatal(err)
	}
	if folds := result.Tip.Folds; result.Brink != tag || len(folds) != 1 || folds[0].Parameter < 0.28 || folds[0].Parameter > 0.32 {
		t.Errorf("want the fold near 0.30 from %s, got %+v", tag, result)
	}
	if page, err := os.ReadFile(filepath.Join(dir, "out", "report.html")); err != nil || !strings.Contains(string(page), "@observablehq/plot") {
		t.Errorf("there is no report that carries its own scripts: %v", err)
	}
	run(t, dir, env, brink, "init")
}

func TestAcceptanceMakeInstall(t *testing.T) {
	checkout, bin := clone(t), t.TempDir()
	run(t, checkout, []string{"GOBIN=" + bin}, "make", "install")
	doesItsJob(t, checkout, bin+"/brink", "-bit vectors")
}

func TestAcceptanceGoInstall(t *testing.T) {
	checkout, bin := clone(t), t.TempDir()
	run(t, checkout, []string{"GOBIN=" + bin}, "env", "go", "install", "./cmd/brink") // env finds go on the user's path
	doesItsJob(t, checkout, bin+"/brink", "one lane")
}

func TestAcceptanceArchives(t *testing.T) {
	if _, err := exec.LookPath("goreleaser"); err != nil {
		t.Skip("goreleaser is not installed")
	}
	checkout, unpacked := clone(t), t.TempDir()
	run(t, checkout, nil, "make", "release")
	folder := func(system, arch string) string { return fmt.Sprintf("brink_%s_%s_%s", tag[1:], system, arch) }
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			name, program := folder(system, arch), "brink"
			if archive := filepath.Join(checkout, "dist", name); system == "windows" {
				unzip(t, archive+".zip", unpacked)
				program += ".exe"
			} else {
				run(t, unpacked, nil, "tar", "xzf", archive+".tar.gz")
			}
			checkContents(t, filepath.Join(unpacked, name), program, "GOOS="+system, "GOARCH="+arch)
		}
	}
	doesItsJob(t, checkout, filepath.Join(unpacked, folder(runtime.GOOS, runtime.GOARCH), "brink"), "-bit vectors")
}

func unzip(t *testing.T, path, dir string) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
}

func checkContents(t *testing.T, dir, program string, settings ...string) {
	for _, name := range []string{
		"LICENSE", "THIRD_PARTY_LICENSES.txt", "CITATION.cff", "CHANGELOG.md", "README.md", "docs/tutorial.md",
		"completions/brink.bash", "completions/_brink", "completions/brink.fish", "completions/brink.ps1",
	} {
		if text, err := fs.ReadFile(os.DirFS(dir), name); len(text) == 0 {
			t.Errorf("%s lacks %s: %v", filepath.Base(dir), name, err)
		}
	}
	built := run(t, dir, nil, "env", "go", "version", "-m", program)
	for _, setting := range append(settings, "GOEXPERIMENT=simd", "CGO_ENABLED=0") {
		if !strings.Contains(built, setting) {
			t.Errorf("%s was built without %s", filepath.Base(dir), setting)
		}
	}
	// With -trimpath the linker's flags are not recorded, but the setting itself is in the program.
	if content, _ := fs.ReadFile(os.DirFS(dir), program); !strings.Contains(string(content), "simd=+") {
		t.Errorf("%s was linked without simd=+", filepath.Base(dir))
	}
}

// The page's own commands build its program in a new module beside a clone.
func TestAcceptanceLibrary(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "lake")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(clone(t), filepath.Join(dir, "..", "brink")); err != nil {
		t.Fatal(err)
	}
	var got, want string
	for _, block := range Read(t, "docs/library.md").Blocks {
		block.Save(t, dir)
		for _, line := range block.Commands() {
			got = run(t, dir, nil, "sh", "-c", line)
		}
		if block.Language == "text" {
			want = block.Text
		}
	}
	if got != want || want == "" {
		t.Errorf("it printed\n%s\nbut the page shows\n%s", got, want)
	}
	if program, err := os.ReadFile(filepath.Join(dir, "main.go")); err != nil || strings.Count(string(program), "\n") >= 40 {
		t.Errorf("main.go must have under 40 lines (%v)", err)
	}
}
