// Loaded into `opencode acp` for the length of one run. It makes OpenCode ask before it acts, and
// sends Okami, as ACP requests, the prompts that OpenCode's own ACP layer leaves waiting for ever.

const ID_PREFIX = "okami-"
const waiting = new Map()
const running = new Map() // The arguments of each tool call, which not every request has.
const decoder = new TextDecoder()
let unfinished = ""
let role // A team member's, which is too long for the environment.

function write(message) {
  process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n")
}

function request(id, method, params) {
  // Not at the start: the input would begin to flow before OpenCode listens to it.
  process.stdin.off("data", receive).on("data", receive)
  write({ id: ID_PREFIX + id, method, params })
  return new Promise((resolve) => waiting.set(ID_PREFIX + id, resolve))
}

function receive(bytes) {
  const lines = (unfinished + decoder.decode(bytes, { stream: true })).split("\n")
  unfinished = lines.pop()
  for (const line of lines.filter((each) => each.startsWith('{"jsonrpc"'))) {
    const { id, result } = JSON.parse(line)
    waiting.get(id)?.(result ?? {})
    waiting.delete(id)
  }
}

function withdraw(id) {
  if (waiting.delete(ID_PREFIX + id)) {
    write({ method: "$/cancel_request", params: { requestId: ID_PREFIX + id } })
  }
}

// The last rule that matches wins, so ours go before the user's. "edit *" matches what "edit"
// does, and as a key of its own it is not replaced by the user's rules for some paths only.
function putFirst(owner, patterns, action) {
  const ours = Object.fromEntries(patterns.map((pattern) => [pattern, action]))
  owner.permission = { ...ours, ...owner.permission }
}

function askFirst(config) {
  const servers = Object.keys(config.mcp ?? {}).map((name) => `${name.replace(/[^\w-]/g, "_")}_**`)
  putFirst(config, ["edit *", "bash *", "webfetch *", "websearch *", ...servers], "ask")
  // Those rules outrank the ones that keep these two agents read-only.
  config.agent ??= {}
  putFirst((config.agent.plan ??= {}), ["edit *"], "deny")
  putFirst((config.agent.explore ??= {}), ["edit *", ...servers], "deny")
}

function paths({ files, filepath, parentDir, directories = [] }) {
  const named = files?.flatMap((file) => [file.filePath, file.movePath])
  return (named ?? [filepath ?? parentDir, ...directories]).filter(Boolean)
}

async function askPermission({ id, sessionID, permission, patterns, metadata, tool }) {
  const answer = await request(id, "session/request_permission", {
    sessionId: sessionID,
    toolCall: {
      toolCallId: id,
      name: permission,
      title: patterns.join(", "),
      rawInput: { ...running.get(tool?.callID), ...metadata },
      locations: paths(metadata).map((path) => ({ path })),
    },
    options: [
      { optionId: "once", name: "Allow", kind: "allow_once" },
      { optionId: "reject", name: "Reject", kind: "reject_once" },
    ],
  })
  return { reply: answer.outcome?.optionId ?? "reject", message: answer._meta?.note }
}

async function askQuestions({ id, sessionID, questions }) {
  const fields = questions.map(({ question, header, options, multiple, custom }) => {
    const all = options.map(({ label, description }) => ({ const: label, title: label, description }))
    const shape = multiple ? { type: "array", items: { anyOf: all } } : { type: "string", oneOf: all }
    return { title: header, description: question, ...shape, _meta: { takesText: custom !== false } }
  })
  const { action, content } = await request(id, "elicitation/create", {
    sessionId: sessionID,
    mode: "form",
    message: "",
    requestedSchema: { type: "object", properties: { ...fields } },
  })
  return action === "accept" && { answers: fields.map((_, at) => [content[at] ?? []].flat()) }
}

export async function Okami(input) {
  // An OpenCode that the agent starts inherits the setting that loads this file.
  if (!process.argv.includes("acp")) return {}

  function post(path, body) {
    const { OPENCODE_SERVER_USERNAME: user, OPENCODE_SERVER_PASSWORD: password } = process.env
    const login = Buffer.from(`${user || "opencode"}:${password}`).toString("base64")
    const url = new URL(`${path}?directory=${encodeURIComponent(input.directory)}`, input.serverUrl)
    return fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Basic ${login}` },
      body: JSON.stringify(body),
    })
  }

  return {
    async config(config) {
      askFirst(config)
      write({ method: "_okami/asking", params: { defaultModel: config.model } })
    },
    async "experimental.chat.system.transform"(_, { system }) {
      if (!process.env.OKAMI_HAS_ROLE) return
      role ??= request("role", "_okami/role", {})
      system.push((await role).text)
    },
    async "shell.env"(_, { env }) {
      // Okami set it for OpenCode's start only.
      if (process.env.npm_config_fetch_retries === "0") env.npm_config_fetch_retries = ""
    },
    async "tool.execute.before"({ callID }, { args }) {
      running.set(callID, args)
    },
    async "tool.execute.after"({ callID }) {
      running.delete(callID)
    },
    async event({ event: { type, properties } }) {
      if (type === "permission.asked") {
        const session = await input.client.session.get({ path: { id: properties.sessionID } })
        if (!session.data?.parentID) return
        await post(`/permission/${properties.id}/reply`, await askPermission(properties))
      } else if (type === "question.asked") {
        const reply = await askQuestions(properties)
        await post(`/question/${properties.id}/${reply ? "reply" : "reject"}`, reply || {})
      } else if (type === "permission.replied") {
        withdraw(properties.requestID)
      }
    },
  }
}
