// After a reload the old HAProxy process keeps its connections, but runs no health checks. Its clients would hang on
// a server that fails, so a Lua script in the old process closes those connections.
import type { TcpListener } from "../balancer-plan";
import { HEALTH_PORT } from "../ports";
import { cutsClients, listenerName } from "./listener";
import { type Files, type Lines, onlyIf } from "./syntax";

const SCRIPT = "kube-foundation/old-process.lua";
const BROKEN = 410;

/** Once a second, an old process asks the current one about each server on which it still has clients. */
const LUA = String.raw`local function is_broken(listener, server)
  local socket = core.tcp()
  socket:settimeout(2)
  local answer = socket:connect("127.0.0.1", ${HEALTH_PORT})
    and socket:send("GET /servers/" .. listener .. "/" .. server .. " HTTP/1.0\r\n\r\n")
    and socket:receive("*l")
  socket:close()
  return answer and answer:find(" ${BROKEN} ", 1, true)
end

local function free_clients()
  for listener, proxy in pairs(core.backends) do
    if listener:find("^port_%d+$") then
      for name, server in pairs(proxy.servers) do
        if server:get_stats().scur > 0 and is_broken(listener, name) then server:shut_sess() end
      end
    end
  end
end

core.register_task(function()
  while true do
    core.sleep(1)
    if core.get_info().Stopping == 1 then pcall(free_clients) end
  end
end)
`;

/** The lines for the `global` section and for the health page, and the script. */
export function watchForOldProcesses(listeners: TcpListener[]): {
  global: Lines;
  health: Lines;
  files: Files;
} {
  // The script is loaded even for a single server, as this process may outlive the reload that adds a second.
  if (listeners.length === 0) return { global: [], health: [], files: {} };
  const servers = listeners
    .filter(cutsClients)
    .flatMap((listener) => listener.members.map(({ name }) => `${listenerName(listener)}/${name}`));
  return {
    global: onlyIf(
      "feature(LUA)",
      onlyIf("version_atleast(3.2)", "tune.lua.bool-sample-conversion normal"),
      `lua-load ${SCRIPT}`,
    ),
    health: servers
      .map(
        (server) =>
          `http-request return status ${BROKEN} if { path /servers/${server} } !{ srv_is_up(${server}) }`,
      )
      .concat("http-request return status 200 if { path -m beg /servers/ }"),
    files: { [SCRIPT]: LUA },
  };
}
