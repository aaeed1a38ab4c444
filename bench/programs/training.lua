-- What Lua is trained on. timing.lua is another program, with the same sorts of work.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

local function sieve(limit)
  local crossed, count = {}, 0
  for i = 2, limit do
    if not crossed[i] then
      count = count + 1
      for j = i * i, limit, i do crossed[j] = true end
    end
  end
  return count
end

local function concordance(count)
  local lines, seen, words = {}, {}, {}
  for i = 1, count do lines[i] = string.format("w%d x%x", i * 7919 % 4001, i % 97) end
  for word in table.concat(lines, " "):gmatch("%w+") do seen[word] = (seen[word] or 0) + 1 end
  for word, times in pairs(seen) do words[#words + 1] = word:upper() .. times end
  table.sort(words, function(a, b) return a > b end)
  return #words, words[1]
end

local Point = {}
Point.__index = Point
function Point.new(x, y) return setmetatable({ x = x, y = y }, Point) end
function Point:towards(other, t)
  return Point.new(self.x + (other.x - self.x) * t, self.y + (other.y - self.y) / 3.0)
end

local function wander(steps)
  local at, length = Point.new(0.0, 0.0), 0.0
  for i = 1, steps do
    at = at:towards(Point.new(i % 13, i % 7 + 0.5), 0.25)
    length = length + math.sqrt(at.x * at.x + at.y * at.y)
  end
  return math.floor(length)
end

local function failures(count)
  local caught = 0
  for i = 1, count do
    if not pcall(function() if i % 3 == 0 then error("no") end end) then caught = caught + 1 end
  end
  return caught
end

print(fibonacci(30), sieve(1500000), wander(400000), failures(20000), concordance(150000))
