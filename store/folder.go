package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/brink/brink/model"
)

// formatFolder holds all that is in this version of the format.
const formatFolder = "runs-v1"

// The kinds of file, by their extensions.
const (
	keptKind  = "runs"   // summaries of an external model's runs
	spareKind = "spare"  // summaries that brink can make again by itself
	bulkKind  = "series" // series, vectors and states
)

var (
	fileName     = regexp.MustCompile(`^(\d{1,9})-[0-9a-f]{16}\.(runs|spare|series)$`)
	modelFolder  = regexp.MustCompile(`^(.*)-[0-9a-f]{24}$`)
	unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)
	errInUse     = errors.New("another process is using the file")
)

// folderName names the model, and digests all besides a request that determines a run.
func folderName(d model.Description) (string, error) {
	if d.Version == "" {
		return "", errors.New("the model's description has no version, so its runs cannot be told from those of another")
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %q", d.Name, d.Version, d.ParameterNames())
	if !d.External {
		// The model is part of this program, and any other build may give other paths.
		path, err := os.Executable()
		if err != nil {
			return "", err
		}
		program, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(digest, " %d %d", program.Size(), program.ModTime().UnixNano())
	}
	return fmt.Sprintf("%s-%x", label(d.Name), digest.Sum(nil)[:12]), nil
}

// label is a model's name as far as every file system can spell it.
func label(name string) string {
	letters := []rune(unsafeInName.ReplaceAllString(name, "_"))
	return string(letters[:min(len(letters), 40)])
}

// storedFile is a file that a store wrote. No other is ever read or removed.
type storedFile struct {
	dir, name  string
	kind       string
	generation int
	size       int64
	used       time.Time
}

func (f storedFile) path() string { return filepath.Join(f.dir, f.name) }

// remove deletes the file unless a process is adding to it, and its folder if that is then empty.
func (f storedFile) remove() error {
	file, err := os.OpenFile(f.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err = lock(file); !errors.Is(err, errInUse) {
		err = removeLocked(file)
	}
	_ = file.Close()     // nothing was written
	_ = os.Remove(f.dir) // fails unless it is empty
	return err
}

func readDir(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func listFiles(dir string) ([]storedFile, error) {
	entries, err := readDir(dir)
	var files []storedFile
	for _, entry := range entries {
		parts := fileName.FindStringSubmatch(entry.Name())
		if info, err := entry.Info(); err == nil && parts != nil && info.Mode().IsRegular() {
			generation, _ := strconv.Atoi(parts[1]) // at most nine digits
			files = append(files, storedFile{dir, entry.Name(), parts[2], generation, info.Size(), info.ModTime()})
		}
	}
	return files, err
}

func listAll(root string) ([]storedFile, error) {
	folders, err := readDir(filepath.Join(root, formatFolder))
	var all []storedFile
	for _, folder := range folders {
		if folder.IsDir() && modelFolder.MatchString(folder.Name()) {
			files, failed := listFiles(filepath.Join(root, formatFolder, folder.Name()))
			all, err = append(all, files...), errors.Join(err, failed)
		}
	}
	return all, err
}

func (f storedFile) model() string { return modelFolder.FindStringSubmatch(filepath.Base(f.dir))[1] }

// Usage is what a store holds for all versions of one model.
type Usage struct {
	Model        string    `json:"model"`
	Runs         int       `json:"runs"`
	SummaryBytes int64     `json:"summary_bytes"`
	SeriesBytes  int64     `json:"series_bytes"` // with vectors and states
	LastUsed     time.Time `json:"last_used"`
}

// List says what the store in root holds.
func List(root string) ([]Usage, error) {
	files, err := listAll(root)
	var all []Usage
	for _, f := range files {
		i := slices.IndexFunc(all, func(u Usage) bool { return u.Model == f.model() })
		if i < 0 {
			i, all = len(all), append(all, Usage{Model: f.model()})
		}
		u := &all[i]
		if f.used.After(u.LastUsed) {
			u.LastUsed = f.used
		}
		if f.kind == bulkKind {
			u.SeriesBytes += f.size
			continue
		}
		var x index
		x.scan(f)
		u.Runs, u.SummaryBytes = u.Runs+len(x.places), u.SummaryBytes+f.size
	}
	return all, err
}

// Clear removes the runs of the named models, as [List] spells them, or of all if
// none is named. It leaves the files that a running study is adding to.
func Clear(root string, models ...string) (freed int64, inUse int, err error) {
	files, err := listAll(root)
	for _, f := range files {
		if len(models) > 0 && !slices.Contains(models, f.model()) {
			continue
		}
		switch failed := f.remove(); {
		case failed == nil:
			freed += f.size
		case errors.Is(failed, errInUse):
			inUse++
		case !errors.Is(failed, fs.ErrNotExist):
			err = errors.Join(err, failed)
		}
	}
	return freed, inUse, err
}
