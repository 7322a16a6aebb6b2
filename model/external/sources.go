package external

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brink/brink/model"
)

// readingVersion rises whenever the same simulator output could give another run.
const readingVersion = 2

// maxSources limits the files that a simulator depends on.
const maxSources = 20_000

// sources are the files that determine a simulator's runs.
type sources struct {
	dir     string
	args    []string // the command or worker, with the files that it names made absolute
	depends []string // what the Spec's Depends match, relative to dir where they are in it
	sums    []byte   // of each file's name and contents

	mu        sync.Mutex
	watched   []watchedFile
	nextCheck time.Time
}

func findSources(spec *Spec) (*sources, error) {
	s := &sources{dir: spec.Dir, args: slices.Concat(spec.Command, spec.Worker)}
	if err := s.addProgram(); err != nil {
		return nil, err
	}
	for i := 1; i < len(s.args); i++ {
		if err := s.addArgument(spec, i); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Templates)) {
		path := s.absolute(spec.Templates[name])
		if info, err := os.Stat(path); err == nil && info.Size() > maxTemplateBytes {
			return nil, fmt.Errorf("template %s is larger than the limit of %d MB", spec.Templates[name], maxTemplateBytes>>20)
		}
		if err := s.add(name, path, false); err != nil {
			return nil, err
		}
	}
	for _, pattern := range spec.Depends {
		if err := s.addDependency(pattern); err != nil {
			return nil, err
		}
	}
	return s, s.addImports(slices.Concat(spec.Command, spec.Worker))
}

func (s *sources) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

// addProgram looks for a bare name on the PATH, and then beside the study.
func (s *sources) addProgram() error {
	name := strings.ReplaceAll(s.args[0], "{study}", s.dir)
	path, err := exec.LookPath(name)
	if bare := filepath.Base(name) == name; err != nil || !bare {
		beside, errBeside := exec.LookPath(s.absolute(name))
		if errBeside == nil || !bare || isFile(s.absolute(name)) {
			path, err = beside, errBeside
		}
	}
	if err != nil {
		return cannotStart(s.args, err)
	}
	s.args[0] = path
	return s.add("", path, false)
}

// addArgument looks for a file in an argument, which may be written --flag=file.
func (s *sources) addArgument(spec *Spec, i int) error {
	arg := s.args[i]
	if spec.Worker != nil {
		s.args[i] = strings.ReplaceAll(arg, "{study}", s.dir)
	}
	for _, start := range []int{0, strings.IndexByte(arg, '=') + 1} {
		name := arg[start:]
		_, isTemplate := spec.Templates[filepath.Clean(name)]
		if isTemplate || name == "" || filepath.Clean(name) == filepath.Clean(spec.OutputFile) {
			return nil // these belong to the scratch folder
		}
		if path := s.absolute(strings.ReplaceAll(name, "{study}", s.dir)); isFile(path) {
			if s.args[i] = arg[:start] + path; spec.Command != nil && !filepath.IsAbs(name) {
				// A placeholder, since the folder's own name could hold braces.
				s.args[i] = arg[:start] + "{study}" + string(filepath.Separator) + filepath.Clean(strings.Replace(name, "{study}", ".", 1))
			}
			return s.add(name, path, true)
		}
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Matches lists the files and folders that an entry of Depends names, relative to
// dir unless the entry is absolute.
func Matches(dir, pattern string) ([]string, error) {
	path := filepath.Clean(pattern)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, err := os.Stat(path); err == nil {
		return []string{filepath.Clean(pattern)}, nil
	}
	matches, _ := fs.Glob(os.DirFS(dir), filepath.ToSlash(filepath.Clean(pattern)))
	if len(matches) == 0 {
		return nil, fmt.Errorf("depends lists %q, which matches nothing in %s; paths start from the study file's folder", pattern, dir)
	}
	return matches, nil
}

func (s *sources) addDependency(pattern string) error {
	matches, err := Matches(s.dir, pattern)
	if err != nil {
		return err
	}
	for _, match := range matches {
		s.depends = append(s.depends, match)
		root, err := filepath.EvalSymlinks(s.absolute(match))
		if err != nil {
			return err
		}
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && isByproduct(entry.Name()):
				return fs.SkipDir
			case !isFile(path):
				return nil
			}
			return s.add(match+filepath.ToSlash(strings.TrimPrefix(path, root)), path, false)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isByproduct names the folders that change without changing the simulator.
func isByproduct(name string) bool {
	return strings.HasPrefix(name, ".") || name == "__pycache__" || name == "brink-out"
}

func (s *sources) add(name, path string, argument bool) error {
	if len(s.watched) == maxSources {
		return fmt.Errorf("the simulator depends on more than %d files; list only its code and inputs in depends", maxSources)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	s.sums = fmt.Appendf(s.sums, "%q %x\n", name, hash.Sum(nil))
	s.watched = append(s.watched, watchedFile{path: path, info: info, mayBeLog: argument && !scriptName.MatchString(path)})
	return nil
}

// digest covers everything besides the request that determines a run. Defaults,
// ranges and rules are left out, so that editing them keeps the stored runs.
func (s *sources) digest(spec *Spec, d model.Description) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %d %q %q %q\n%s", readingVersion, protocol, d.Version, spec.Command, spec.Worker, s.sums)
	fmt.Fprintf(hash, "%q %q %q %q %q %v\n", spec.OutputFile, spec.Columns, spec.Encoding, spec.Decimal, spec.EarlyEnd, spec.ExitCodes)
	for _, p := range d.Parameters {
		fmt.Fprintf(hash, "%q %v %v\n", p.Name, p.Discrete(), p.Type == model.Switch)
	}
	for _, name := range spec.Description.OutputNames() {
		if isTimeColumn(name) {
			fmt.Fprintf(hash, "%q is an output\n", name)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
