package result

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// MainFile is the file that every result has, and that lists its others.
const MainFile = "result.json"

// File is one file of a result, besides result.json.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Folder is where a result goes. Saving replaces the result that was there, but
// never a file that brink did not write or that has since been edited.
type Folder string

// Check returns an error if a result could not be saved, or would replace one of
// the files that it is made from. Call it before a long analysis. It leaves no
// folder behind that was not there.
func (f Folder) Check(inputs ...string) error {
	earlier, err := f.earlierFiles()
	if err != nil {
		return err
	}
	for name := range earlier {
		if i := slices.IndexFunc(inputs, func(input string) bool { return sameFile(input, f.path(name)) }); i >= 0 {
			return fmt.Errorf("%s is part of the result in %s, which the new one would replace; choose another folder", inputs[i], f)
		}
	}
	existing := string(f)
	for !exists(existing) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
	}
	probe, err := os.CreateTemp(existing, ".brink-*")
	if err != nil {
		return fmt.Errorf("cannot write results to %s (%w); choose another folder", f, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// earlierFiles gives the checksums recorded by the result now in the folder.
func (f Folder) earlierFiles() (map[string]string, error) {
	file, err := os.Open(f.path(MainFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write results to %s (%w); choose another folder", f, errors.Unwrap(err))
	}
	defer file.Close()
	var earlier struct {
		Brink string            `json:"brink"`
		Files map[string]string `json:"files"`
	}
	if json.UnmarshalRead(file, &earlier) != nil || earlier.Brink == "" {
		return nil, fmt.Errorf("%s was not written by brink and would be overwritten; move it or choose another folder", f.path(MainFile))
	}
	return earlier.Files, nil
}

// Save writes files, and then result.json from h and body. A file whose name is
// taken by someone else's gets a number, as in runs.2.csv. It returns where each
// went, by the name asked for.
func (f Folder) Save(h Header, body any, files []File) (map[string]string, error) {
	earlier, err := f.earlierFiles()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return nil, err
	}
	ours := func(name string) bool {
		return earlier[name] != "" && filepath.Base(name) == name && checksum(f.path(name)) == earlier[name]
	}
	paths := map[string]string{MainFile: f.path(MainFile)}
	h.Files = map[string]string{}
	for _, file := range files {
		name, ext := file.Name, filepath.Ext(file.Name)
		for n := 2; exists(f.path(name)) && !ours(name); n++ {
			name = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(file.Name, ext), n, ext)
		}
		if h.Files[name], err = replace(f.path(name), file.Write); err != nil {
			return nil, err
		}
		paths[file.Name] = f.path(name)
	}
	_, err = replace(f.path(MainFile), func(w io.Writer) error { return encode(w, h, body) })
	for name := range earlier {
		// A table left from the last result would pass for part of this one.
		if err == nil && h.Files[name] == "" && ours(name) {
			err = os.Remove(f.path(name))
		}
	}
	return paths, err
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, errSecond := os.Stat(b)
	return err == nil && errSecond == nil && os.SameFile(first, second)
}

// checksum is the SHA-256 of a file, or "" if it cannot be read.
func checksum(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// replace writes a file under a temporary name and then renames it, so that an
// interruption leaves no half of one. It returns the SHA-256 of the contents.
func replace(path string, write func(io.Writer) error) (string, error) {
	temporary := fmt.Sprintf("%s.%d.part", path, os.Getpid())
	file, err := os.Create(temporary)
	if err != nil {
		return "", err
	}
	defer os.Remove(temporary)
	hash := sha256.New()
	buffer := bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<16)
	if err := errors.Join(write(buffer), buffer.Flush(), file.Close()); err != nil {
		return "", fmt.Errorf("writing %s: %w", path, err)
	}
	return hex.EncodeToString(hash.Sum(nil)), os.Rename(temporary, path)
}
