package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/analyse"
	"github.com/brink/brink/boundary"
	"github.com/brink/brink/check"
	"github.com/brink/brink/explore"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/sloppy"
)

// Analysis presents the whole chain: a sentence for each stage, linked to that stage's own report.
func Analysis(d model.Description, res *analyse.Result) Page {
	page := Page{Title: "Analysis of " + d.Name, Keys: ruleNames(d)}
	add := func(stage analyse.Stage, heading, subject string, present func() (string, Page)) {
		sentence, part := fmt.Sprintf("%s: skipped, since %s.", subject, res.Skipped[stage]), Page{}
		if res.Skipped[stage] == "" {
			sentence, part = present()
		} else {
			part.Answer = []string{sentence}
		}
		page.Answer, page.Links = append(page.Answer, sentence), append(page.Links, string(stage))
		page.include(string(stage), fmt.Sprintf("%d. %s", len(page.Answer), heading), part)
	}
	add(analyse.Check, "Is the model fit to analyse?", "Check", func() (string, Page) {
		return checkSentence(d, res.Check), Check(d, res.Check)
	})
	add(analyse.Sloppy, "Which parameters matter?", "Stiff directions", func() (string, Page) {
		return sloppySentence(res.Sloppy), Sloppy(d, res.Sloppy)
	})
	add(analyse.Explore, "Which regimes are there?", "Regimes", func() (string, Page) {
		return strings.TrimSpace(regimeSentence(d, res.Explore) + " " + tooFewPoints(res.Explore)), Exploration(d, res.Explore)
	})
	add(analyse.Boundary, "What lies at the nearest boundary?", "Nearest boundary", func() (string, Page) {
		return boundarySentence(res.Boundary), boundaryPage(d, res.Setup, res.Boundary)
	})
	add(analyse.Tip, "Where does it tip, and how soon?", "Tipping point", func() (string, Page) {
		return tipSentence(d, res), Tipping(d, res.Tip)
	})
	if res.Waits != nil {
		page.include("waits", "Waits counted on the model itself", Escapes(d, res.Waits))
	}
	if found := res.Explore; found != nil {
		for _, r := range found.Regimes {
			if outcome := found.Runs[r.Example].Outcome; !outcome.Failed() {
				page.Counted = append(page.Counted, outcome) // the third sentence has named it
			}
		}
	}
	for _, f := range res.Check.Findings {
		if f.Level == check.Flaw {
			page.Notes = append(page.Notes, f.Message)
		}
	}
	if res.Setup.BurnIn != res.Check.Setup.BurnIn {
		page.Notes = append(page.Notes, fmt.Sprintf("The stages after the check used a longer burn-in, of %d steps.", res.Setup.BurnIn))
	}
	return page
}

// include appends another page as a chapter, and marks its tables with the chapter's name.
func (p *Page) include(name, heading string, part Page) {
	p.Sections = append(p.Sections, Section{Heading: heading, Anchor: name, Text: slices.Concat(part.Answer, part.Notes)})
	p.Sections = append(p.Sections, part.Sections...)
	for _, table := range part.Data {
		table.Name = name + "-" + table.Name
		p.Data = append(p.Data, table)
	}
	p.Files = append(p.Files, part.Files...)
	p.addKeys(part.Keys...)
}

func checkSentence(d model.Description, res *check.Result) string {
	counts := map[check.Level]int{}
	for _, f := range res.Findings {
		counts[f.Level]++
	}
	sentence := verdict(d.Name, counts[check.Flaw], counts[check.Caution])
	if len(res.Parameters) == 0 {
		sentence += " It was checked only at your values."
	}
	return sentence
}

func sloppySentence(res *sloppy.Result) string {
	switch {
	case res.Eigenvalues[0] <= 0:
		return flatAnswer(res)
	case res.Resolved == 0:
		return "Which combination of parameters matters most near your values is not resolved."
	}
	caveat := ""
	if n := len(res.LeftOut); n > 0 && n <= 3 {
		var names []string
		for _, o := range res.LeftOut {
			names = append(names, o.Name)
		}
		caveat = "; without " + words.List(names)
	}
	return strings.TrimSpace(fmt.Sprintf("Near your values it responds most to %s (%d of %s resolved%s). %s",
		combination(res.Parameters, res.Eigenvectors[0]), res.Resolved, words.Count(len(res.Parameters), "direction"), caveat, drifting(res)))
}

func regimeSentence(d model.Description, res *explore.Result) string {
	const mostNamed = 5
	var others []string
	home := res.Home
	for _, r := range res.Regimes {
		name := regimeName(d, r.Name)
		if name == r.Name && res.Runs[r.Example].Outcome == model.OK {
			// Of the phrases for several outputs, one that is not just a level tells most.
			phrases := strings.Split(r.Description, "; ")
			telling := slices.IndexFunc(phrases, func(phrase string) bool { return phrase != "" && !strings.HasSuffix(phrase, "steady") })
			name = fmt.Sprintf("%s (%s)", r.Name, phrases[max(telling, 0)])
		} else if name == r.Name {
			name = strconv.Quote(name)
		}
		if r.Name == res.Home {
			home = name
		} else {
			others = append(others, name)
		}
	}
	if others == nil {
		return fmt.Sprintf("All %s in the box about your values are in one regime, %s.", words.Count(len(res.Runs), "run"), home)
	}
	return fmt.Sprintf("Your values are in %s, and the box about them also holds %s.", home, words.Some(others, mostNamed))
}

// tipSentence gives the fold, and a waiting time: at the user's values if that is
// resolved, else where fresh runs confirmed it.
func tipSentence(d model.Description, res *analyse.Result) string {
	tip, line := res.Tip, res.Boundary.Line
	place := func(value string) string {
		if line.Along == boundary.Parameter {
			return fmt.Sprintf("%s = %s", line.Name, value)
		}
		return value + " units along that line"
	}
	var sentence string
	switch j := tip.Jump; {
	case len(tip.Folds) > 0:
		value, interval := placed(tip.Folds[0])
		sentence = fmt.Sprintf("The tipping point of %s is at %s (95%% interval %s)", res.Boundary.From, place(value), interval)
	case j != nil:
		sentence = fmt.Sprintf("A system already in %s tips near %s, though no fold could be fitted", res.Boundary.From, place(words.Digits((j.Safe+j.Tipped)/2, 4)))
	default:
		return fmt.Sprintf("The tipping point is not resolved: %s.", tip.Why)
	}
	_, units := timeUnit(d)
	wait := func(mean, low, high float64) string {
		return fmt.Sprintf("%s %s (%s to %s)", words.Digits(mean, 2), units, words.Digits(low, 2), words.Digits(high, 2))
	}
	switch here := tip.Escapes; {
	case res.Waits != nil:
		var waits []string
		for _, e := range res.Waits.Escapes {
			where := "at " + place(words.Digits(e.Parameter, 5))
			if e.Parameter == line.Reading(0) {
				where = "at your values"
			}
			if e.Resolved {
				waits = append(waits, wait(e.Mean, e.Low, e.High)+" "+where)
			} else if e.Low > 0 {
				waits = append(waits, fmt.Sprintf("over %s %s", words.Digits(e.Low, 2), where))
			}
		}
		if waits != nil {
			return fmt.Sprintf("%s; the mean wait is %s.", sentence, words.List(waits))
		}
	case len(here) > 0 && here[0].Resolved:
		return fmt.Sprintf("%s, and at your values the mean wait for it is %s.", sentence, wait(here[0].Mean, here[0].Low, here[0].High))
	case tip.Check != nil && tip.Check.Passed:
		w, yours := tip.Check.Predicted, "too long to estimate"
		if len(here) > 0 && here[0].Low > 0 {
			yours = "over " + words.Digits(here[0].Low, 1)
		}
		return fmt.Sprintf("%s; the mean wait for it is %s at %s, and at your values is %s.", sentence, wait(w.Mean, w.Low, w.High), place(words.Digits(w.Parameter, 5)), yours)
	}
	return sentence + ", and the wait for it is not resolved."
}
