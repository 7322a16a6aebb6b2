package study

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

var (
	conditionForm = regexp.MustCompile(`^\s*((?i:mean|sd))\s*\((.+)\)\s*(<=?|>=?)([^<>]+)$`)
	joined        = regexp.MustCompile(`\)\s*[<>].*(?i:mean|sd)\s*\(`) // two conditions in one text
	exitForm      = regexp.MustCompile(`^(.+?)(<=?|>=?)([^<>]+)$`)
)

func readRules(n node, d model.Description) []model.Rule {
	var rules []model.Rule
	for _, item := range n.items("a [[regimes]] heading above each regime") {
		item.allow("key", "name", "meaning", "when")
		rule := model.Rule{Name: item.get("name").text(), Meaning: item.get("meaning").text()}
		if rule.Name == "" {
			item.fail(`this regime has no name; add name = "..."`)
		}
		if last := len(rules) - 1; last >= 0 && len(rules[last].When) == 0 {
			item.fail("regime %q can never match, since %q above it has no conditions and takes every run; put that one last", rule.Name, rules[last].Name)
		}
		for _, text := range oneOrMany(item.get("when"), `["mean(price) > 2", "sd(price) < 0.1"]`) {
			rule.When = append(rule.When, readCondition(text, d))
		}
		rules = append(rules, rule)
	}
	return rules
}

func oneOrMany(n node, example string) []node {
	if _, one := n.value.(string); one {
		return []node{n}
	}
	return n.items(example)
}

func readCondition(n node, d model.Description) model.Condition {
	parts := conditionForm.FindStringSubmatch(n.text())
	if parts == nil || joined.MatchString(parts[2]) {
		n.fail(`%q is not a condition; write one such as "mean(price) > 2" or "sd(price) <= 0.1", and list several as ["...", "..."]`, n.text())
		return model.Condition{}
	}
	c := model.Condition{Statistic: model.Statistic(strings.ToLower(parts[1])), Output: outputName(n, parts[2], d)}
	level := readLevel(n, parts[4])
	switch parts[3] {
	case "<":
		c.In = model.Below(level)
	case "<=":
		c.In = model.Between(math.Inf(-1), level)
	case ">":
		c.In = model.Above(level)
	default:
		c.In = model.AtLeast(level)
	}
	return c
}

func readExits(n node, d model.Description) []model.Stop {
	var exits []model.Stop
	for _, item := range oneOrMany(n, `["price < 0.2", "price > 5"]`) {
		parts := exitForm.FindStringSubmatch(item.text())
		if parts == nil {
			item.fail(`%q is not a threshold; write one such as "price < 0.2"`, item.text())
			return nil
		}
		exits = append(exits, model.Stop{Output: outputName(item, parts[1], d), Level: readLevel(item, parts[3]), Below: parts[2][0] == '<'})
	}
	return exits
}

// outputName checks the name now if the file lists the outputs. Otherwise that
// waits until the simulator has shown them.
func outputName(n node, text string, d model.Description) string {
	name := strings.TrimSpace(text)
	if len(d.Outputs) > 0 && n.doc.err == nil {
		_, err := d.OutputIndex(name)
		n.check(err)
	}
	return name
}

func readLevel(n node, text string) float64 {
	level, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !stats.Finite(level) {
		n.fail("%q in %q is not a number; write one such as 0.25", strings.TrimSpace(text), n.text())
	}
	return level
}
