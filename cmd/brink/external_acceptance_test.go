//go:build acceptance && unix

package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/check"
	"github.com/brink/brink/model"
)

// answerIn runs brink in dir and reads its result.
func answerIn[T any](t *testing.T, dir, args string) (answer T) {
	t.Helper()
	if err := json.Unmarshal(startIn(t, dir, strings.Fields("brink "+args+" --json")...).output(t), &answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

// wantRegimes explores the study in dir and returns how many runs each regime has.
func wantRegimes(t *testing.T, dir, flags string, least int) map[string]int {
	t.Helper()
	found := answerIn[struct {
		Runs []model.Record `json:"runs"`
	}](t, dir, "explore study.toml "+flags)
	counts := map[string]int{}
	for _, run := range found.Runs {
		if run.Outcome == model.OK {
			counts[run.Regime]++
		} else if run.Failure != nil {
			t.Errorf("a run failed: %+v", run)
		}
	}
	if t.Log("regimes:", counts); len(counts) < least {
		t.Errorf("want at least %d regimes", least)
	}
	return counts
}

// wantFindings checks the study in dir, which must pass none of the topics.
func wantFindings(t *testing.T, dir string, topics ...check.Topic) {
	t.Helper()
	type finding struct {
		Topic   check.Topic `json:"topic"`
		Level   check.Level `json:"level"`
		Message string      `json:"message"`
	}
	found := answerIn[struct {
		Findings []finding `json:"findings"`
	}](t, dir, "check study.toml").Findings
	for _, topic := range topics {
		if i := slices.IndexFunc(found, func(f finding) bool { return f.Topic == topic && f.Level != check.Pass }); i < 0 {
			t.Errorf("nothing is reported on %q: %+v", topic, found)
		} else {
			t.Log(found[i].Message)
		}
	}
}

func TestAcceptanceMesaVirus(t *testing.T) {
	dir := mesaStudy(t, "virus")
	wantFindings(t, dir, check.Repeats, check.Finite)
	wantRegimes(t, dir, "--budget 80 --outputs Infected,Resistant", 2)

	edit(t, filepath.Join(dir, "study.toml"), strings.NewReplacer(`, type = "integer"`, ""))
	brink := startIn(t, dir, "brink", "check", "study.toml")
	if err := brink.Wait(); err == nil || !strings.Contains(brink.stderr.String(), `type = "integer"`) {
		t.Errorf("200.0 nodes gave %v: %s", err, &brink.stderr)
	}
}

func TestAcceptanceMesaSchelling(t *testing.T) {
	dir := mesaStudy(t, "schelling")
	wantFindings(t, dir, check.Lengths, check.Steps)
	edit(t, filepath.Join(dir, "study.toml"), strings.NewReplacer("[model]", "[model]\nearly_end = 'hold'"))
	wantRegimes(t, dir, "--budget 80", 2)
}

func TestAcceptanceMesaWolfSheep(t *testing.T) {
	dir := mesaStudy(t, "wolf_sheep")
	wantFindings(t, dir, check.Smoothness)
	wantRegimes(t, dir, "--budget 80", 2)
}

func TestAcceptanceMesaEpstein(t *testing.T) {
	dir := mesaStudy(t, "epstein")
	wantFindings(t, dir, check.Steps) // on so small a grid, the smallest moves change nothing
	edit(t, filepath.Join(dir, "study.toml"), strings.NewReplacer("= 12", "= 30", "steps = 100", "steps = 60"))
	wantFindings(t, dir, check.Smoothness)
}

func TestAcceptanceAuthorsMark0AsACommand(t *testing.T) {
	peer := os.Getenv("MARK0_PEER")
	if peer == "" {
		t.Skip("MARK0_PEER does not name the authors' program")
	}
	dir := t.TempDir()
	startIn(t, ".", "cp", "testdata/mark0/study.toml", dir).output(t)
	startIn(t, ".", "cp", peer, filepath.Join(dir, "mark0")).output(t)
	const size = " --set firms=1000 --steps 1500 --burn-in 500"
	type directions struct {
		Parameters   []string    `json:"parameters"`
		Eigenvectors [][]float64 `json:"eigenvectors"`
	}
	for _, point := range []string{"--set theta=2.5 --set rho_star=0.05", "--set theta=5"} {
		theirs := answerIn[directions](t, dir, "sloppy study.toml --seeds 8 "+point+size)
		ours := answerIn[directions](t, dir, "sloppy mark0 --seeds 8 "+point+size)
		cosine := math.Abs(floats.Dot(theirs.Eigenvectors[0], ours.Eigenvectors[0]))
		if t.Logf("%s: cosine %.4f", point, cosine); cosine <= 0.95 || !slices.Equal(theirs.Parameters, ours.Parameters) {
			t.Errorf("the leading directions differ: %v and %v", theirs.Eigenvectors[0], ours.Eigenvectors[0])
		}
	}
	if counts := wantRegimes(t, dir, "--vary theta,rho_star --budget 60"+size, 3); counts["FE"] == 0 || counts["RU"] == 0 {
		t.Error("FE or RU is missing")
	}
}
