//go:build acceptance && unix

package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/check"
)

func TestAcceptanceCheckFindsTheFlawsOfMesaExamples(t *testing.T) {
	type flaw struct {
		topic check.Topic
		says  string
	}
	for example, want := range map[string][]flaw{
		"virus":      {{check.Repeats, "different runs"}, {check.Finite, "R over S"}},
		"schelling":  {{check.Lengths, "depends on the seed"}, {check.Steps, "homophily"}},
		"wolf_sheep": {{check.Smoothness, "do not settle"}},
		"epstein":    {{check.Smoothness, "do not settle"}},
	} {
		t.Run(example, func(t *testing.T) {
			var res struct{ Findings []check.Finding }
			if err := json.Unmarshal(startIn(t, mesaStudy(t, example), "brink", "check", "study.toml", "--json").output(t), &res); err != nil {
				t.Fatal(err)
			}
			found := slices.DeleteFunc(res.Findings, func(f check.Finding) bool { return f.Level == check.Pass })
			for _, f := range found {
				t.Log(f.Level, f.Message)
			}
			for _, w := range want {
				if !slices.ContainsFunc(found, func(f check.Finding) bool { return f.Topic == w.topic && strings.Contains(f.Message, w.says) }) {
					t.Errorf("no finding on %s says %q", w.topic, w.says)
				}
			}
			if example != "virus" && slices.ContainsFunc(found, func(f check.Finding) bool { return f.Topic == check.Repeats || f.Topic == check.Failures }) {
				t.Error("a false alarm")
			}
		})
	}
}

func TestAcceptanceCheckNamesAnUndeclaredIntegerOfMesa(t *testing.T) {
	dir := mesaStudy(t, "virus")
	edit(t, filepath.Join(dir, "study.toml"), strings.NewReplacer(`, type = "integer"`, ""))
	brink := startIn(t, dir, "brink", "check", "study.toml")
	if brink.Wait() == nil || !strings.Contains(brink.stderr.String(), "given num_nodes without a decimal point") {
		t.Errorf("got %s", &brink.stderr)
	}
}
