-- cases.lua SECONDS CASE: burns CPU in Lua, under and over native frames.
local function again(work)
  local stop = os.clock() + tonumber(arg[1])
  while os.clock() < stop do
    work()
  end
end

local function inner()
  local total = 0
  for _ = 1, 100000 do total = (total + 3) * 5 % 7 end -- the hot line
  return total
end

local function middle(...)
  return inner() + select("#", ...)
end

local function outer()
  return middle(1, 2) + 1
end

local function recurse(depth)
  return (depth > 0 and recurse(depth - 1) or inner()) + 1
end

local function compare()
  return outer() < 0
end

local function task()
  while true do
    coroutine.yield(outer())
  end
end

local cases = {}

function cases.chain()
  again(outer)
end

function cases.callback()
  again(function() table.sort({ 1, 2 }, compare) end)
end

function cases.fibers()
  again(coroutine.wrap(task))
end

function cases.protected()
  again(function() assert(pcall(outer)) end)
end

function cases.deep()
  again(function() recurse(1500) end)
end

function cases.private()
  local guest = load("local work = ... --[[ secret ]] return work() + 1")
  again(function() guest(outer) end)
end

-- Each function is freed before long.
function cases.churn()
  local number = 0
  again(function()
    number = number + 1
    local name = string.format("guest%06d", number)
    local comm = assert(io.open("/proc/self/comm", "w"))
    comm:write(name)
    comm:close()
    load("local work = ... return work() + work()", "@" .. name)(outer)
    collectgarbage()
  end)
end

cases[arg[2]]()
