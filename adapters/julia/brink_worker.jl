"""
Serves a Julia model to brink: one JSON line per request and per reply. It needs
only the standard library. This file is yours to edit.

Write a function of a `Request` that returns a function of no arguments. Each call
of that one takes a step and returns a named tuple of outputs, or `nothing` if the
model has stopped.
"""
module BrinkWorker

using Base64, Random, Serialization

export Request, Outcome, NoSolution, Collapse, serve

"Throw one to end a run with a named outcome rather than a crash."
struct Outcome <: Exception
    name::String
    detail::String
end
NoSolution(detail = "") = Outcome("no solution", detail)
Collapse(detail = "") = Outcome("collapse", detail)

mutable struct Request
    parameters::Dict{String,Any}
    seed::Int              # already given to Random.seed!
    structure_seed::Int    # for what stays fixed in a run, such as a graph
    steps::Int
    state::Any             # with restarts: where to go on from, or nothing; keep it up to date
    lift::Dict{String,Any} # with lifts: the values that the starting state must have
end

"Answer requests until brink closes the connection."
function serve(simulate; outputs = [], vectors = [], restarts = false, lifts = [], version = "")
    # Keep standard output for replies. Whatever the model prints goes to standard error.
    flush(stdout)
    replies = open(Libc.dup(RawFD(1)))
    redirect_stdout(stderr)
    # The series follow the line as they stand in memory, which is quickest.
    send(message, series = ()) = (write(replies, "\n" * json(message) * "\n", series..., isempty(series) ? "" : "end\n"); flush(replies))
    send((; protocol = 1, outputs, vectors, restarts, lifts, version))
    for line in eachline(stdin)
        message = parse_json(line)
        reply, series = try
            run_once(simulate, message)
        catch e
            ending = e isa Outcome ? (outcome = e.name, detail = e.detail) :
                     (outcome = "crash", detail = sprint(showerror, e),
                      failure = (; stderr = first(sprint(showerror, e, catch_backtrace()), 1500)))
            ending, ()
        end
        send((; id = message["id"], reply...), series)
    end
end

function run_once(simulate, message)
    lift = get(message, "lift", Dict())
    state = haskey(message, "start") ? deserialize(IOBuffer(base64decode(message["start"]))) : nothing
    request = Request(message["parameters"], message["seed"], message["structure_seed"], message["steps"],
                      state, merge(get(lift, "outputs", Dict()), get(lift, "vectors", Dict())))
    Random.seed!(request.seed)
    series = [Symbol(name) => Float64[] for name in message["outputs"]]
    vectors = [Symbol(name) => Vector{Float64}[] for name in get(message, "vectors", [])]
    stops = [(Symbol(s["output"]), get(s, "below", false) ? -1.0 : 1.0, number(s["level"])) for s in get(message, "stop", [])]
    series = record(simulate(request), request.steps, series, vectors, get(message, "vector_every", 1), stops)
    columns = map(last, series)
    reply = (binary_series = map(first, series), steps = maximum(length, columns; init = 0), vectors = (; vectors...))
    get(message, "keep_state", false) || return reply, columns
    request.state === nothing && error("with restarts = true, set request.state")
    return (; reply..., state = base64encode(serialize, request.state)), columns
end

function record(step, steps, series, vectors, every, stops)
    for t in 1:steps
        row = step()
        row === nothing && break
        if isempty(series) # brink asks for everything, to learn the names
            series = [name => Float64[] for (name, value) in pairs(row) if value isa Real]
        end
        for (name, values) in series
            push!(values, coalesce(row[name], NaN))
        end
        t % every == 0 && for (name, reports) in vectors
            push!(reports, collect(Float64, row[name]))
        end
        any(((name, sign, level),) -> sign * row[name] >= sign * level, stops) && break
    end
    return series
end

number(x) = x isa String ? parse(Float64, x) : Float64(x)

json(x::Integer) = string(x)
json(x::AbstractFloat) = string(x)
json(x::Vector{Float64}) = "\"" * base64encode(htol.(x)) * "\"" # exact, and far quicker than digits
json(x::Union{AbstractString,Symbol}) =
    "\"" * replace(string(x), r"[\x00-\x1f\"\\]" => c -> "\\u" * string(UInt32(c[1]), base = 16, pad = 4)) * "\""
json(x::AbstractVector) = "[" * join(map(json, x), ",") * "]"
json(x::NamedTuple) = "{" * join((json(key) * ":" * json(value) for (key, value) in pairs(x)), ",") * "}"

"Read the JSON that brink writes."
parse_json(text) = parse_value!([m.match for m in eachmatch(r"\"(?:[^\"\\]++|\\.)*+\"|[][{}]|[^][{}\",:\s]+", text)])

function parse_value!(tokens)
    token = popfirst!(tokens)
    if token == "[" || token == "{"
        items = []
        while tokens[1] != "]" && tokens[1] != "}"
            push!(items, parse_value!(tokens))
        end
        popfirst!(tokens)
        return token == "[" ? identity.(items) : Dict{String,Any}(zip(items[1:2:end], items[2:2:end]))
    end
    token[1] == '"' && return unescape_string(chop(token, head = 1))
    return something(tryparse(Int, token), tryparse(Float64, token), tryparse(Bool, token))
end

end
