-- A wrk script, for one thread: posts a reward for each round in turn, after the one given.
-- Without one, it gets the URL.
local round = 0

function init(arguments)
    round = tonumber(arguments[1])
end

function request()
    if not round then
        return wrk.format()
    end
    round = round + 1
    return wrk.format("POST", nil, nil, string.format('{"round":%d,"reward":0.%d}', round, round % 1000))
end

function done(summary, latency)
    local errors = summary.errors
    io.write(string.format('{"requests":%d,"seconds":%f,"p99":%f,"failed":%d}\n', summary.requests,
        summary.duration / 1e6, latency:percentile(99) / 1e6,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
