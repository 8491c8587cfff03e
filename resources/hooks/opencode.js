// Tells Okami Desktop that this agent is waiting for you. It never answers a request.
// Okami writes this file, and removes it with the hook in its CLIs view.
import { spawn } from "node:child_process";

const { argv, environ } = OKAMI_CALL;

function tell(news) {
  return new Promise((done) => {
    const child = spawn(argv[0], [...argv.slice(1), String(process.pid)], {
      env: { ...process.env, ...environ },
      stdio: ["pipe", "ignore", "ignore"],
      timeout: 30000,
      windowsHide: true,
    });
    child.on("error", done).on("exit", done).unref();
    child.stdin.on("error", () => {}).end(JSON.stringify(news));
  });
}

export const OkamiSignal = async () => {
  if (process.env.OKAMI_STARTED_BY) return {};
  const sessionOf = new Map();
  let told = Promise.resolve();
  // One at a time, or an answer could overtake its request.
  const send = (news) => (told = told.then(() => tell(news)).catch(() => {}));
  const settle = (id) => sessionOf.delete(id) && send({ answered: id });
  return {
    event: async ({ event: { type, properties } }) => {
      if (/^(permission|question)\.asked$/.test(type)) {
        sessionOf.set(properties.id, properties.sessionID);
        send(properties);
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        settle(properties.requestID);
      } else if (type === "session.status" && properties.status?.type === "idle") {
        for (const [id, session] of sessionOf) if (session === properties.sessionID) settle(id);
      }
    },
  };
};
