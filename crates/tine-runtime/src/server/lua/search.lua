-- Finding the oldest matches in the index.

local function count_under(key, prefix)
  return call('ZLEXCOUNT', key, '(' .. prefix, '(' .. prefix .. '\255')
end

-- Each list of types that some tuple with this tag has, behind the tag.
local function shapes_of(tag)
  local shapes, after = {}, ''
  while true do
    local member = range(INDEX, tag, after, '1')[1]
    if not member then return shapes end
    shapes[#shapes + 1] = member:sub(1, #tag + 1 + member:byte(#tag + 1))
    after = shapes[#shapes]:sub(#tag + 1) .. '\255'
  end
end

-- The shortest part of the index that holds all the matches of this shape.
local function prefix_for(template, shape)
  local best, fewest = template.keys[1] or '\0', math.huge
  if #template.keys > 1 then
    for _, key in ipairs(template.keys) do
      local count = count_under(INDEX, shape .. key)
      if count < fewest then best, fewest = key, count end
    end
  end
  return shape .. best
end

local function prefixes_for(template)
  if not template.types:find('.', 1, true) then
    return {prefix_for(template, template.tag .. char(#template.types) .. template.types)}
  end
  local prefixes = {}
  for _, shape in ipairs(shapes_of(template.tag)) do
    if fits(template, shape) then prefixes[#prefixes + 1] = prefix_for(template, shape) end
  end
  return prefixes
end

-- The ids of the oldest matches after the id `cursor`, and those tuples. If it looks at `budget`
-- tuples and is not done, it also returns where to go on from.
local function search(template, max, cursor, budget)
  local prefixes, found_ids, found, count, bytes = prefixes_for(template), {}, {}, 0, 0
  local page = max < 64 and max or 64
  while true do
    local ids, listed = {}, 0
    for i = 1, #prefixes do
      local members = range(INDEX, prefixes[i], cursor, format('%d', page))
      for j = 1, #members do ids[listed + j] = sub(members[j], -8) end
      listed = listed + #members
    end
    if listed == 0 then return found_ids, found end
    if #prefixes > 1 then table.sort(ids, older) end
    local tuples = call('HMGET', TUPLES, unpack(ids, 1, listed < page and listed or page))
    for i = 1, #tuples do
      if has_given(template, tuples[i]) then
        count, bytes = count + 1, bytes + #tuples[i]
        found_ids[count], found[count] = ids[i], tuples[i]
        if count == max or bytes > 8388608 then return found_ids, found end
      end
    end
    if listed < page then return found_ids, found end
    cursor, budget, page = ids[page], budget - page, 64
    if budget <= 0 then return found_ids, found, cursor end
  end
end
