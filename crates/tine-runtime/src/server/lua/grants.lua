-- Modes: 'r' reads and 't' takes. The rest lease: 'a' as started, 'n' as not, and 'u' as started
-- unless a lease on the tuple has expired before.
local mode = ARGV[2]
local NO_TOKEN = '\0\0\0\0\0\0\0\0'

local function starts(stored)
  return (mode == 'a' or (mode == 'u' and read('>I4', stored) == 0)) and 1 or 0
end

local function item(id, token, started, stored)
  return id .. token .. char(started) .. stored
end
