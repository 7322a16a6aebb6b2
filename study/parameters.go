package study

import (
	"math"
	"slices"
	"strings"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
)

func readParameters(n node, inCommand bool) []model.Parameter {
	var parameters []model.Parameter
	for _, e := range n.entries() {
		switch {
		case len(parameters) == external.MaxParameters:
			e.fail("there are more than %d parameters, which is the limit", external.MaxParameters)
			return nil
		case e.name == "" || strings.TrimSpace(e.name) != e.name || strings.ContainsAny(e.name, "{}\n"):
			e.fail("%q cannot name a parameter; leave out braces, line breaks and spaces at the ends", e.name)
		case inCommand && slices.Contains(external.Reserved(), e.name):
			e.fail("brink fills in {%s} itself; remove this parameter, or give it another name", e.name)
		}
		parameters = append(parameters, readParameter(e))
	}
	return parameters
}

func readParameter(n node) model.Parameter {
	p := model.Parameter{Name: n.name, Type: model.Real}
	value := n
	if _, full := n.value.(map[string]any); full {
		n.allow("key", "value", "min", "max", "type", "scale", "unit", "fixed", "meaning")
		if value = n.get("value"); !value.given() {
			n.fail("parameter %q has no value; write %s = { value = 0.3, min = 0.01, max = 1 }", p.Name, p.Name)
		}
	} else {
		p.Fixed = true // a constant, of the type that it is written with
		if _, whole := n.value.(int64); whole {
			p.Type = model.Integer
		}
	}
	if on, ok := value.value.(bool); ok {
		if p.Type = model.Switch; on {
			p.Value = 1
		}
	} else {
		p.Value = value.number()
	}
	if kind := n.get("type"); kind.given() {
		p.Type = model.Type(kind.choice(string(model.Real), string(model.Integer), string(model.Switch)))
	}
	p.Meaning, p.Fixed = n.get("meaning").text(), p.Fixed || n.get("fixed").boolean()
	readRange(n, &p)
	readScale(n, &p)
	value.check(p.Check(p.Value))
	return p
}

func readRange(n node, p *model.Parameter) {
	low, high := n.get("min"), n.get("max")
	if !low.given() && !high.given() {
		return
	}
	p.Range = model.Between(math.Inf(-1), math.Inf(1))
	if low.given() {
		p.Range.Min = low.number()
	}
	if high.given() {
		p.Range.Max = high.number()
	}
	switch {
	case p.Range.Min >= p.Range.Max:
		high.fail("parameter %q has min = %v and max = %v; min must be the smaller, and a constant is written %s = %v", p.Name, p.Range.Min, p.Range.Max, p.Name, p.Value)
	case p.Discrete() && (p.Range.Min != math.Round(p.Range.Min) || p.Range.Max != math.Round(p.Range.Max)):
		n.fail("parameter %q takes whole numbers, so its min and max must be whole", p.Name)
	case p.Type == model.Switch && p.Range != model.Between(0, 1):
		n.fail("parameter %q is a switch, which is true or false; remove its min and max", p.Name)
	case p.Range.Bounded():
		p.Search = p.Range
	}
}

func readScale(n node, p *model.Parameter) {
	scale, unit := n.get("scale"), n.get("unit")
	p.Scale = model.Scale(scale.choice(string(model.Log), string(model.Linear)))
	if p.Scale == model.Log && (p.Value == 0 || p.Type == model.Switch || p.Search.Bounded() && p.Search.Contains(0)) {
		scale.fail(`parameter %q is or can be 0, which has no logarithm; give it scale = "linear", or keep its range on one side of 0`, p.Name)
	}
	if _, isText := unit.value.(string); isText {
		unit.fail("unit is the size of one step on a linear scale; a unit of measure goes in meaning")
	}
	if p.Unit = unit.number(); unit.given() && (p.Unit <= 0 || math.IsInf(p.Unit, 0)) {
		unit.fail("unit must be a number above 0")
	}
}

func readOutputs(n node) []model.Output {
	var outputs []model.Output
	for _, e := range n.entries() {
		o := model.Output{Name: e.name}
		if _, full := e.value.(map[string]any); full {
			e.allow("key", "meaning", "secondary")
			o.Meaning, o.Secondary = e.get("meaning").text(), e.get("secondary").boolean()
		} else {
			o.Meaning = as[string](e, `given its meaning, as in price = "mean price" or price = ""`)
		}
		outputs = append(outputs, o)
	}
	return outputs
}
