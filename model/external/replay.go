package external

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// RequestEnding ends the names of the files in a Spec's CacheDir that hold the
// requests of failed runs.
const RequestEnding = ".request.json"

const (
	maxInlineRequest = 500       // bytes; a longer request goes in a file
	maxSavedRequests = 256 << 20 // bytes of such files; the oldest make room
)

// replayCommand repeats a run. It is empty if the request could not be saved.
func (m *Model) replayCommand(req model.Request) string {
	if m.spec.Replay == nil {
		return ""
	}
	args := slices.Clone(m.spec.Replay)
	if req.Start != nil || req.Lift != nil || req.KeepState || len(req.Vectors) > 0 || len(req.Stop) > 0 {
		text, err := m.spellRequest(req)
		if err != nil {
			return ""
		}
		return words.Shell(append(args, "--request", text)...)
	}
	// Every value is given, so that the command outlasts a change of the defaults.
	for i, p := range m.description.Parameters {
		args = append(args, "--set", p.Name+"="+formatValue(p, req.Values[i]))
	}
	args = append(args, "--steps", strconv.Itoa(req.Steps), "--seed", strconv.FormatUint(req.Seed, 10))
	if m.spec.Worker != nil && req.BurnIn > 0 { // a command is not told of it
		args = append(args, "--burn-in", strconv.Itoa(req.BurnIn))
	}
	switch d := m.description; {
	case slices.Equal(req.Outputs, d.Request(d.Setup(), nil, 0).Outputs):
	case slices.Equal(req.Outputs, d.OutputNames()) && !slices.Contains(req.Outputs, "all"):
		args = append(args, "--outputs", "all")
	default:
		var list strings.Builder
		_ = csv.NewWriter(&list).WriteAll([][]string{req.Outputs}) // a builder does not fail
		args = append(args, "--outputs", strings.TrimSpace(list.String()))
	}
	if req.StructureSeed() != req.Seed {
		args = append(args, "--structure-seed", strconv.FormatUint(req.Structure, 10))
	}
	return words.Shell(args...)
}

// spellRequest gives what [ReadRequest] reads.
func (m *Model) spellRequest(req model.Request) (string, error) {
	line, err := encode(newRequest(m.description, req))
	switch {
	case err != nil || len(line) <= maxInlineRequest:
		return string(bytes.TrimSpace(line)), err
	case m.spec.CacheDir == "":
		return "", os.ErrNotExist
	}
	if err := os.MkdirAll(m.spec.CacheDir, 0o777); err != nil {
		return "", err
	}
	pruneRequests(m.spec.CacheDir, maxSavedRequests-int64(len(line)))
	digest := sha256.Sum256(line)
	path := filepath.Join(m.spec.CacheDir, fmt.Sprintf("%x%s", digest[:8], RequestEnding))
	return path, os.WriteFile(path, line, 0o600)
}

// pruneRequests keeps the newest saved requests that fit in room, and at most 1,000.
func pruneRequests(dir string, room int64) {
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be removed either
	var saved []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), RequestEnding) {
			saved = append(saved, info)
		}
	}
	slices.SortFunc(saved, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range saved {
		if room -= info.Size(); room < 0 || i >= 1000 {
			_ = os.Remove(filepath.Join(dir, info.Name())) // another process may have
		}
	}
}

// ReadRequest reads a request of the worker protocol, from text that starts with a
// brace or else from the file that text names.
func ReadRequest(d model.Description, text string) (model.Request, error) {
	line := []byte(text)
	if !strings.HasPrefix(text, "{") {
		if info, err := os.Stat(text); err == nil && info.Size() > int64(requestSize.limit) {
			return model.Request{}, fmt.Errorf("%s is larger than the limit of %d MB for a request", text, requestSize.limit>>20)
		}
		var err error
		if line, err = os.ReadFile(text); err != nil {
			return model.Request{}, fmt.Errorf("%w; if it was cleared from the store, --retry-failed saves it again", err)
		}
	}
	_, req, err := decodeRequest(d, line)
	return req, err
}
