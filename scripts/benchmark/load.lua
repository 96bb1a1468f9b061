-- For wrk: post each line of the file named after "--", and report one line of JSON.
local bodies, sent = {}, 0
local threads = {}
refused, failed = 0, 0

function setup(thread) table.insert(threads, thread) end

function init(args)
  for line in io.lines(args[1]) do bodies[#bodies + 1] = line end
end

function request()
  sent = sent % #bodies + 1
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, bodies[sent])
end

function response(status)
  if status == 503 or status == 429 then refused = refused + 1 elseif status ~= 200 then failed = failed + 1 end
end

function done(summary, latency)
  local errors, thread = summary.errors, threads[1]
  local failures = thread:get("failed") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format('{"requests": %d, "seconds": %f, "refused": %d, "failed": %d, "p99": %f, "slowest": %f}\n',
    summary.requests, summary.duration / 1e6, thread:get("refused"), failures, latency:percentile(99) / 1000,
    latency.max / 1000))
end
