-- What Lua is timed on.
local function grow(depth)
  if depth == 0 then return {} end
  return { left = grow(depth - 1), right = grow(depth - 1) }
end

local function size(tree) return tree.left and 1 + size(tree.left) + size(tree.right) or 1 end

local function multiply(n)
  local a, trace = {}, 0.0
  for i = 1, n do
    a[i] = {}
    for j = 1, n do a[i][j] = (i * j) % 11 / 4.0 end
  end
  for i = 1, n do
    for j = 1, n do
      local sum, row = 0.0, a[i]
      for k = 1, n do sum = sum + row[k] * a[k][j] end
      trace = trace + math.sqrt(sum)
    end
  end
  return math.floor(trace)
end

local function ledger(count)
  local totals, names = {}, {}
  for i = 1, count do
    local name, amount = string.format("n%d=%d", i * 31 % 9973, i % 100):match("(%w+)=(%d+)")
    totals[name] = (totals[name] or 0) + tonumber(amount)
  end
  for name in pairs(totals) do names[#names + 1] = name end
  table.sort(names, function(a, b) return totals[a] < totals[b] or totals[a] == totals[b] and a < b end)
  return names[1], #names
end

local nodes = 0
for _ = 1, 6 do nodes = nodes + size(grow(14)) end
print(nodes, multiply(170), ledger(80000))
