// Debian's nginx, which scripts/install-labs unpacks, as a real server that tells its sites apart by name.
import { eventually } from "./eventually";
import { execute } from "./stack";

const NGINX = "/opt/nginx/usr/sbin/nginx";

/** Starts it on a machine of the bench, with these `server` blocks, and waits for one of their ports. */
export async function startNginx(bench, within, sites, port) {
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${bench.folder}/${kind};`,
  );
  const config = `daemon off; master_process off; pid ${bench.folder}/nginx.pid;
    events {}
    http { access_log off; ${folders.join(" ")} ${sites} }`;
  const nginx = bench.lan.start([...within, NGINX, "-e", "stderr", "-c", bench.file("nginx.conf", config)]);
  await eventually(async () => {
    const { stdout } = await execute([...within, "ss", "--listening", "--tcp", "--numeric"]);
    if (!stdout.includes(`:${port} `)) throw new Error(`nginx does not listen: ${nginx.printed()}`);
  });
}
