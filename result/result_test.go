package result

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func text(name, contents string) File {
	return File{name, func(w io.Writer) error { _, err := io.WriteString(w, contents); return err }}
}

func save(t *testing.T, folder Folder, files ...File) {
	t.Helper()
	if _, err := folder.Save(Header{Brink: "test"}, struct{}{}, files); err != nil {
		t.Fatal(err)
	}
}

func TestSaveReplacesOnlyItsOwnUneditedFiles(t *testing.T) {
	dir := t.TempDir()
	write := func(name, contents string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("runs.csv", "mine")
	save(t, Folder(dir), text("runs.csv", "first"), text("stale.csv", "first"), text("edited.csv", "first"), text("report.html", "first"))
	write("edited.csv", "mine too")
	save(t, Folder(dir), text("runs.csv", "second"), text("report.html", "second"))
	for name, want := range map[string]string{"runs.csv": "mine", "runs.2.csv": "second", "edited.csv": "mine too", "report.html": "second", "stale.csv": ""} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	write("result.json", `{"mine": 1}`)
	if err := Folder(dir).Check(); err == nil || !strings.Contains(err.Error(), "not written by brink") {
		t.Errorf("with another program's result.json: %v", err)
	}
}

func TestAResultDoesNotReplaceItsOwnInput(t *testing.T) {
	dir := t.TempDir()
	save(t, Folder(dir), text("model.json", "learnt"))
	if err := Folder(dir).Check("mark0", dir+"/./model.json"); err == nil || !strings.Contains(err.Error(), "would replace") {
		t.Errorf("with its own model as input: %v", err)
	}
	if err := Folder(dir).Check("mark0"); err != nil {
		t.Error(err)
	}
}

func TestUnknownNumbersAreNull(t *testing.T) {
	var text strings.Builder
	err := encode(&text, Header{}, map[string][]float64{"x": {math.NaN(), math.Inf(1), 0.1}})
	got := text.String()
	if compact := strings.Join(strings.Fields(got), ""); err != nil || !strings.HasSuffix(compact, `"x":[null,null,0.1]}`) || !strings.HasPrefix(compact, `{"format":1,`) {
		t.Errorf("%s, %v", got, err)
	}
}

func TestTextStaysTextInCSV(t *testing.T) {
	var out strings.Builder
	table := Table{Columns: []string{"=1+1", "a,b"}, Rows: func(add func(...any)) { add("-x", -1.5); add(math.NaN(), -2) }}
	if err := table.WriteCSV(&out); err != nil || out.String() != "'=1+1,\"a,b\"\n'-x,-1.5\n,-2\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
}
