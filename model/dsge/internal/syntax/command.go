package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

func words(list string) map[string]bool {
	set := map[string]bool{}
	for _, w := range strings.Fields(list) {
		set[w] = true
	}
	return set
}

// Commands and blocks that leave the first-order solution as it is.
var (
	skippedCommands = words(`check model_diagnostics model_info model_options model_local_variable varobs varexobs
		periods dsample identification dynare_sensitivity sensitivity shock_decomposition realtime_shock_decomposition
		plot_shock_decomposition initial_condition_decomposition squeeze_shock_decomposition collect_latex_files
		forecast conditional_forecast plot_conditional_forecast calib_smoother rplot dynatype dynasave
		save_params_and_steady_state model_comparison planner_objective histval_file smoother2histval set_time
		print_bytecode_dynamic_model print_bytecode_static_model compilation_setup prior_function posterior_function
		simul perfect_foresight_setup perfect_foresight_solver extended_path bvar_density bvar_forecast`)
	skippedBlocks = words(`estimated_params_init estimated_params_bounds observation_trends deterministic_trends shock_groups
		init2shocks histval mshocks conditional_forecast_paths moment_calibration irf_calibration matched_moments
		filter_initial_state heteroskedastic_shocks generate_irfs epilogue optim_weights osr_params_bounds`)
)

// refused maps commands that change the model in ways not supported to the reason.
var refused = func() map[string]string {
	reasons := map[string]string{}
	for list, reason := range map[string]string{
		"ramsey_model ramsey_policy ramsey_constraints discretionary_policy osr osr_params evaluate_planner_objective": "optimal policy is not supported; write the policy as an equation of the model",
		"occbin_constraints occbin_setup occbin_solver":                                                                "occasionally binding constraints are not supported; keep the equations of one regime",
		"varexo_det":                                "deterministic shocks are not supported; declare them with varexo",
		"trend_var log_trend_var":                   "trend variables are not supported; write the model in stationary variables",
		"endval":                                    "a deterministic transition has no single steady state to solve around; remove the block",
		"external_function":                         "brink runs no MATLAB; write the function out in the equations",
		"initval_file":                              "starting values cannot be read from a file; write them in an initval block",
		"load_params_and_steady_state":              "values cannot be read from a file; write them as assignments and an initval block",
		"change_type var_remove":                    "changing a declaration is not supported; declare each name once, as what it is",
		"model_replace model_remove":                "editing the model block is not supported; write the equations as they should be",
		"var_model trend_component_model":           "auxiliary forecasting models are not supported",
		"pac_model var_expectation_model":           "expectations from auxiliary models are not supported",
		"markov_switching svar sbvar ms_estimation": "Markov-switching and structural VARs are not supported",
	} {
		for name := range words(list) {
			reasons[name] = reason
		}
	}
	return reasons
}()

// command reads a statement that starts with a Dynare keyword, if this one does.
func (p *parser) command() bool {
	at, keyword := p.token.at, strings.ToLower(p.token.text)
	if read := p.reader(keyword); read != nil {
		p.take()
		read()
		return true
	}
	switch {
	case keyword == "external_function" && p.knownFunction():
		p.skipStatement()
	case refused[keyword] != "":
		p.fail(at, "%s: %s", keyword, refused[keyword])
	case keyword == "estimation" || keyword == "method_of_moments":
		p.note(at, true, keyword+" is not run, so the answer is for the file's calibration and not for the estimates")
		p.take()
		p.trustIf(at, p.options(), "diffuse_filter")
		p.skipStatement()
		return true
	case skippedCommands[keyword] || keyword == "data" && p.peek().is("(") && !p.assigned["data"] || strings.HasPrefix(keyword, "write_latex_"):
		p.skipStatement()
	case skippedBlocks[keyword]:
		p.take()
		p.block(p.skipStatement)
	default:
		return false
	}
	p.note(at, false, "skipped "+keyword)
	return true
}

// reader returns the function that reads what follows keyword, or nil.
func (p *parser) reader(keyword string) func() {
	switch f, at := p.file, p.token.at; keyword {
	case "var":
		return func() { p.declarations(Variable, &f.Variables) }
	case "varexo":
		return func() { p.declarations(Shock, &f.Shocks) }
	case "parameters":
		return func() { p.declarations(Parameter, &f.Parameters) }
	case "predetermined_variables":
		return p.predetermined
	case "model":
		return p.model
	case "steady_state_model":
		return p.steadyStateModel
	case "initval":
		return p.initval
	case "shocks":
		return p.shocks
	case "estimated_params":
		return func() { p.block(p.estimatedParameter) }
	case "steady", "resid":
		return p.steady
	case "stoch_simul":
		return p.stochSimul
	case "homotopy_setup":
		return func() { p.block(p.homotopyEntry) }
	case "unit_root_vars":
		return func() { p.trustSteadyState(at); p.skipStatement() }
	case "verbatim":
		return p.verbatim
	}
	return nil
}

func (p *parser) predetermined() {
	for !p.accept(";") {
		p.declared(Variable)
		p.file.Predetermined[p.last.text] = true
		p.accept(",")
	}
}

func (p *parser) steady() {
	at, solves := p.last.at, p.last.is("steady")
	p.trustIf(at, p.options(), "nocheck")
	if p.expect(";"); solves {
		p.file.Program, p.homotopy = append(p.file.Program, p.homotopy...), nil
	}
	p.add(Steady{Solves: solves})
}

func (p *parser) trustIf(at int, options map[string]string, option string) {
	if _, given := options[option]; given {
		p.trustSteadyState(at)
	}
}

// trustSteadyState follows the options with which Dynare lets a model drift.
func (p *parser) trustSteadyState(at int) {
	p.file.NoCheck = true
	p.note(at, true, "as in Dynare, this stops any steady_state_model from being checked against the equations")
}

// knownFunction looks ahead for the declaration of a function that needs no MATLAB.
func (p *parser) knownFunction() bool {
	ahead := *p
	ahead.take()
	return words("logncdf normcdf normpdf norminv")[ahead.options()["name"]]
}

func (p *parser) stochSimul() {
	at := p.last.at
	p.stopped = true
	if len(p.control) > 0 {
		p.note(at, true, fmt.Sprintf("the file is read as far as this stoch_simul, though it stands inside a MATLAB %q that Dynare might pass over", p.control[0].text))
	}
	options := p.options()
	p.file.Periods, _ = strconv.Atoi(options["irf"])
	for p.file.Symbols[p.token.text].Kind == Variable {
		p.file.Listed = append(p.file.Listed, p.take().text)
		p.accept(",")
	}
	switch order, given := options["order"]; {
	case !given:
		p.note(at, true, "stoch_simul gives no order, so Dynare would use 2; this solution is of order 1")
	case order != "1":
		p.note(at, true, fmt.Sprintf("stoch_simul asks for order %s; this solution is of order 1", order))
	}
	for _, option := range strings.Fields(answerChangingOptions) {
		if _, given := options[option]; given {
			p.ignoreOption(at, option)
		}
	}
}

const answerChangingOptions = "loglinear logdata hp_filter one_sided_hp_filter bandpass_filter partial_information qz_criterium relative_irf"

func (p *parser) ignoreOption(at int, option string) {
	p.note(at, true, fmt.Sprintf("the option %s is ignored; results are unfiltered, in the variables' own units", option))
}
