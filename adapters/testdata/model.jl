# Counts by rate and uses every ability. mode chooses how it goes wrong.
include("brink_worker.jl")
using .BrinkWorker
print("imported")

serve(vectors = ["pair"], restarts = true, lifts = ["x", "pair"]) do request
    p = request.parameters
    @assert p["mode"] isa Int && p["on é"] isa Bool
    x = sum(get(request.lift, "pair", get(request.lift, "x", something(request.state, 0.0))))
    print("chatter")
    run(`printf 'from a child'`)
    p["mode"] == 1 && throw(NoSolution("singular"))
    p["mode"] == 2 && error("a \"bad\" mode")
    step = 0
    function ()
        (step += 1) > 2 && p["mode"] == 4 && return nothing
        request.state = x += p["rate"]
        y = p["mode"] == 3 ? [NaN, Inf, -Inf][mod1(step, 3)] : request.seed
        (; x, y, pair = [x, -x], label = "text")
    end
end
