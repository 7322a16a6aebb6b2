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

	"github.com/brink/brink/model"
)

type runList struct {
	Runs []model.Record `json:"runs"`
}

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
	found := answerIn[runList](t, dir, "explore study.toml "+flags)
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

func TestAcceptanceExploreMesaExamples(t *testing.T) {
	for example, flags := range map[string]string{"virus": "--outputs Infected,Resistant", "schelling": "", "wolf_sheep": ""} {
		t.Run(example, func(t *testing.T) {
			dir := mesaStudy(t, example)
			least := 2       // settled or not; wolves alive or not
			switch example { // mend each as check advises
			case "virus":
				least = 1 // the size of an outbreak may vary smoothly over these ranges
				edit(t, filepath.Join(dir, "model.py"), strings.NewReplacer("import mesa", "import random\nimport mesa", "    model = ", "    random.seed(request.seed)\n    model = "))
			case "schelling":
				edit(t, filepath.Join(dir, "study.toml"), strings.NewReplacer("[model]", "[model]\nearly_end = 'hold'"))
			}
			good := 0
			for _, runs := range wantRegimes(t, dir, "--budget 80 "+flags, least) {
				good += runs
			}
			if good != 80 {
				t.Errorf("%d of 80 runs ended well", good)
			}
		})
	}
}

func TestAcceptanceMesaStarterRunsAsItIs(t *testing.T) {
	dir := filepath.Join(mesaStudy(t, "epstein"), "fresh")
	startIn(t, ".", "brink", "init", "--kind", "mesa", dir).output(t)
	if runs := answerIn[runList](t, dir, "simulate study.toml").Runs; runs[0].Outcome != model.OK || len(runs[0].Mean) != 2 {
		t.Errorf("got %+v", runs)
	}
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
