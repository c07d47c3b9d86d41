-- Argo CD's health check for Application, Assembly and ApplianceClass. It runs without Lua's string library.
local status = obj.status or {}
if status.observedGeneration ~= obj.metadata.generation then
  return {status = "Progressing", message = "Waiting for Gridwire to see this generation"}
end

local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type] = condition
end

local function holds(name)
  return conditions[name] ~= nil and conditions[name].status == "True"
end

if holds("Stalled") then
  return {status = "Degraded", message = conditions.Stalled.message}
end
if holds("Reconciling") then
  return {status = "Progressing", message = conditions.Reconciling.message}
end
if conditions.Ready == nil then
  return {status = "Progressing", message = "Waiting for Gridwire to report"}
end
if conditions.Ready.reason == "Suspended" then
  return {status = "Suspended", message = conditions.Ready.message}
end
-- Stopped on purpose is Healthy too: anything else would hold up every later sync wave.
return {status = "Healthy", message = conditions.Ready.message}
