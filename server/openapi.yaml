openapi: 3.1.0
info:
  title: Ferrule server
  version: "1"
  description: |
    Conversations with agents. The server owns each turn: it runs on when a
    client goes away, and any client of its owner can follow, stop or approve it.
    What belongs to someone else is "not found".
  license: {name: MIT, identifier: MIT}
security: [{}, {token: []}, {cookie: []}]
paths:
  /health:
    get:
      operationId: health
      summary: Say that the server is up
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status, service, version]
                additionalProperties: false
                properties: {status: {const: healthy}, service: {type: string}, version: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /ready:
    get:
      operationId: ready
      summary: Say that the server takes work, or answer 503 while it drains or its database is out of reach
      security: []
      responses:
        "200":
          description: It does.
          content:
            application/json:
              schema:
                type: object
                required: [ready]
                additionalProperties: false
                properties: {ready: {const: true}}
        default: {$ref: "#/components/responses/Error"}
  /models:
    get:
      operationId: listModels
      summary: List an agent's models, with auto first
      parameters: [{$ref: "#/components/parameters/agent"}]
      responses:
        "200":
          description: The models.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}
  /api/info:
    get:
      operationId: info
      summary: Describe the server and, to someone signed in, its agents
      responses:
        "200":
          description: The description.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sign-in:
    post:
      operationId: signIn
      summary: Trade a token for a cookie
      security: []
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}
      responses:
        "204": {description: The cookie is set for 30 days.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: signOut
      summary: End the cookie's sign-in
      responses:
        "204": {description: It has ended.}
        default: {$ref: "#/components/responses/Error"}
  /api/agents/{agent}/actions/{action}:
    parameters:
      - {name: agent, in: path, required: true, schema: {type: string}}
      - {name: action, in: path, required: true, schema: {type: string}}
    post:
      operationId: runAction
      summary: Run an action, with no model
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ActionInput"}}}
      responses:
        "200":
          description: What its tool returned. It is not stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/ActionResult"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions:
    get:
      operationId: listSessions
      summary: List your conversations with an agent, last used first
      parameters:
        - {$ref: "#/components/parameters/agent"}
        - {name: search, in: query, description: "Text in a title, prompt or answer.", schema: {type: string}}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: Those that have had a prompt.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/SessionInfo"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: newSession
      summary: Start a conversation
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/NewSession"}}}
      responses:
        "201":
          description: The new session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: getSession
      summary: Say which agent a conversation is with
      responses:
        "200":
          description: The session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: renameSession
      summary: Rename a conversation
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Rename"}}}
      responses:
        "204": {description: It is renamed.}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteSession
      summary: Stop and delete a conversation, with its displays
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/messages:
    parameters: [{$ref: "#/components/parameters/session"}]
    post:
      operationId: send
      summary: Start a turn
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Message"}}}
      responses:
        "200":
          description: "With `Accept: text/event-stream`, the turn's events up to its `done`. Each event's data is an Event."
          headers:
            Ferrule-After: {description: The turn's entries follow this seq., schema: {type: integer}}
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}
        "202":
          description: The prompt is stored and the turn is running.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/events:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: follow
      summary: Catch up with a conversation and follow it
      description: |
        Sends the stored entries above `after`, the reply in progress from its
        start, a `status`, and then events as they happen. An entry's `seq` is
        its event ID. On reconnecting, discard the reply in progress.
      parameters:
        - {name: after, in: query, schema: {type: integer, minimum: 0}}
        - {name: Last-Event-ID, in: header, description: Replaces `after`., schema: {type: integer, minimum: 0}}
      responses:
        "200":
          description: Each event's data is an Event.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/stop:
    parameters: [{$ref: "#/components/parameters/session"}]
    post:
      operationId: stop
      summary: Interrupt the running turn, if there is one
      responses:
        "204": {description: No turn is running.}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/reset:
    parameters: [{$ref: "#/components/parameters/session"}]
    post:
      operationId: reset
      summary: Make the model forget the conversation, and keep the transcript
      responses:
        "204": {description: It has.}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/approvals/{approval}:
    parameters:
      - {$ref: "#/components/parameters/session"}
      - {name: approval, in: path, required: true, schema: {type: string}}
    post:
      operationId: decide
      summary: Answer the approval that the turn waits for
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "204": {description: The turn has the answer. A second one is not found.}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/displays/{display}:
    parameters:
      - {$ref: "#/components/parameters/session"}
      - {name: display, in: path, required: true, schema: {type: string}}
    get:
      operationId: getDisplay
      summary: Read a display, or some rows of a table
      parameters: [{$ref: "#/components/parameters/offset"}, {$ref: "#/components/parameters/limit"}]
      responses:
        "200":
          description: The display with its content.
          content: {application/json: {schema: {$ref: "#/components/schemas/Display"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/markdown:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: exportMarkdown
      summary: Export a conversation
      responses:
        "200":
          description: The transcript, with every row of its tables.
          content: {text/markdown: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /api/sessions/{session}/test-case:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: exportTestCase
      summary: Export a conversation as a test case
      responses:
        "200":
          description: One entry for an agent file's test_cases.
          content: {application/yaml: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    cookie: {type: apiKey, in: cookie, name: ferrule_sign_in}
  parameters:
    session: {name: session, in: path, required: true, schema: {type: string}}
    agent: {name: agent, in: query, description: The default is the first., schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0}}
    limit: {name: limit, in: query, description: Zero or none means all., schema: {type: integer, minimum: 0}}
  responses:
    Error:
      description: A refusal or a failure.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error:
      type: object
      required: [code, message]
      properties:
        code:
          enum: [bad_request, unauthorized, forbidden, not_found, busy, too_large, too_many_turns, spend_limit, cannot_start, action_failed, unavailable, internal]
        message: {type: string}
    Info:
      type: object
      required: [version]
      properties:
        version: {type: string}
        sign_in: {type: string, description: "What the token is called, if the server asks for one."}
        user: {type: string}
        agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        message_bytes: {type: integer}
    Agent:
      type: object
      required: [name, model, models]
      properties:
        name: {type: string}
        description: {type: string}
        note: {type: string}
        setup: {type: string, description: "How to connect a model, in Markdown, if none is available."}
        model: {type: string}
        models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        actions: {type: array, items: {$ref: "#/components/schemas/Action"}}
    Model:
      type: object
      required: [id, name, provider, available]
      properties: {id: {type: string}, name: {type: string}, provider: {type: string}, available: {type: boolean}}
    Action:
      type: object
      required: [name, title, tool]
      properties:
        name: {type: string}
        title: {type: string}
        description: {type: string}
        group: {type: string}
        question: {type: string}
        tool: {type: string}
        input: {type: object}
        edit: {type: string, description: The argument that the person types.}
        browse: {type: string, description: The action that lists what a console can be asked about.}
    ActionInput:
      type: object
      properties: {text: {type: string}}
    ActionResult:
      type: object
      required: [text]
      properties: {text: {type: string}, display: {$ref: "#/components/schemas/Display"}}
    SignIn:
      type: object
      required: [token]
      properties: {token: {type: string}}
    NewSession:
      type: object
      properties: {agent: {type: string}}
    Session:
      type: object
      required: [id, agent]
      properties: {id: {type: string}, agent: {type: string}}
    SessionInfo:
      type: object
      required: [id, agent, title, created, updated, cost]
      properties:
        id: {type: string}
        agent: {type: string}
        title: {type: string}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        cost: {type: number}
    Rename:
      type: object
      required: [title]
      properties: {title: {type: string, minLength: 1, maxLength: 200}}
    Message:
      type: object
      properties:
        text: {type: string}
        blocks: {type: array, description: "Text, images and documents.", items: {$ref: "#/components/schemas/Block"}}
        model: {type: string}
        replace: {type: integer, description: "The seq of a prompt to withdraw first, with all that followed."}
        retry: {type: boolean, description: Finish the turn that failed. It takes no text.}
        unattended: {type: boolean, description: Decline whatever needs approval.}
    Accepted:
      type: object
      required: [after]
      properties: {after: {type: integer}}
    Block:
      type: object
      required: [kind]
      properties:
        kind: {enum: [text, thinking, image, document, tool_use, tool_result]}
        text: {type: string}
        sources: {type: array, items: {type: object}}
        media_type: {type: string}
        data: {type: string, contentEncoding: base64}
        id: {type: string}
        name: {type: string}
        input: {}
        content: {type: array, items: {$ref: "#/components/schemas/Block"}}
        is_error: {type: boolean}
    Event:
      type: object
      description: One with a seq is a stored entry. The rest show work in progress. Skip kinds that you do not know.
      required: [kind]
      properties:
        seq: {type: integer}
        time: {type: string, format: date-time}
        kind:
          type: string
          examples: [prompt, text, thinking, retry, reply, tool_start, progress, tool_end, ask, answer, switch, rewind, epoch, notice, done, status]
        parent: {type: string, description: The call of the subagent in which it happened.}
        text: {type: string}
        call_id: {type: string}
        model: {type: string}
        tier: {type: integer}
        to: {type: integer, description: A rewind withdraws the entries from this seq on.}
        origin: {type: object}
        epoch: {type: object, description: "With `clear` and no `summary`, the context was reset."}
        blocks: {type: array, items: {$ref: "#/components/schemas/Block"}}
        reply: {type: object, description: A whole message from the model. It replaces the text that was streamed.}
        spend: {type: object}
        call: {$ref: "#/components/schemas/ToolCall"}
        approval: {$ref: "#/components/schemas/Approval"}
        decision: {$ref: "#/components/schemas/Decision"}
        data: {description: Never sent.}
        result: {$ref: "#/components/schemas/Result"}
    ToolCall:
      type: object
      required: [id, name, input]
      properties:
        id: {type: string}
        name: {type: string}
        input: {}
        parent: {type: string}
        output: {type: array, items: {$ref: "#/components/schemas/Block"}}
        stored: {type: string}
        display: {$ref: "#/components/schemas/Display"}
        failed: {type: boolean}
        denied: {type: boolean}
        duration: {type: integer, description: In nanoseconds.}
    Approval:
      type: object
      required: [id, session_id, call_id, tool, input]
      properties:
        id: {type: string}
        session_id: {type: string}
        call_id: {type: string}
        tool: {type: string}
        input: {}
        reason: {type: string}
        display: {$ref: "#/components/schemas/Display"}
        questions: {type: array, items: {type: object}}
        suggest: {type: array, description: The rules that `always` would add.}
        personal: {type: boolean, description: Only a person may answer it.}
    Decision:
      type: object
      properties:
        allow: {type: boolean}
        message: {type: string}
        always: {type: boolean}
        mode: {enum: [default, acceptEdits], description: Only for an agent in plan mode.}
        input: {type: object}
        answers: {type: object, additionalProperties: {type: string}}
        interrupt: {type: boolean}
        by: {type: string, description: Set by the server.}
    Result:
      type: object
      required: [session_id, text, turns, usage, cost, duration]
      properties:
        session_id: {type: string}
        text: {type: string}
        output: {}
        calls: {description: Never sent. Collect the tool_end events.}
        model: {type: string}
        stop: {type: string}
        turns: {type: integer}
        usage: {type: object, additionalProperties: {type: integer}}
        cost: {type: number, description: In US dollars.}
        unpriced: {type: boolean}
        cache_saved: {type: number}
        routing_saved: {type: number}
        duration: {type: integer, description: In nanoseconds.}
        api_duration: {type: integer}
        failure: {type: string, description: Absent if the turn succeeded.}
        error: {type: string}
    Display:
      type: object
      description: In an event it has no content.
      required: [id, kind]
      properties:
        id: {type: string}
        kind: {enum: [table, diff, image, graph, markdown]}
        rows: {type: integer, description: All that a table has.}
        title: {type: string}
        note: {type: string}
        table:
          type: object
          required: [columns, rows]
          properties:
            columns: {type: array, items: {type: string}}
            rows: {type: [array, "null"], items: {type: array}}
            links: {type: array, items: {type: [array, "null"], items: {type: string}}}
        diff: {type: array, items: {type: object}}
        image: {type: object}
        graph: {type: object}
        markdown: {type: string}
