# A noisy population with a harvest. Put your own model in its place.

include("brink_worker.jl")
using .BrinkWorker

function simulate(request::Request)
    rate, harvest, noise = (Float64(request.parameters[name]) for name in ("rate", "harvest", "noise"))
    stock = Ref{Float64}(get(request.lift, "stock", something(request.state, 8.0)))
    return function ()
        x = stock[]
        caught = harvest * x^2 / (1 + x^2)
        growth = rate * x * (1 - x / 10)
        request.state = stock[] = max(x + 0.1 * (growth - caught), 0) * exp(noise * randn())
        return (; :stock => stock[], :catch => caught)
    end
end

# restarts and lifts are optional. They let brink go on from a saved state and
# start at a chosen stock, which the search for tipping points uses.
serve(simulate; outputs = ["stock", "catch"], restarts = true, lifts = ["stock"])
