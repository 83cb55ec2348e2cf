# Written from routes.go and the desk's types: go test ./internal/api -run OpenAPI -update
openapi: 3.0.3
info:
  title: Tieout
  description: Retry advice, findings and decisions. docs/api.md is the guide. An amount is an exact decimal in major units, as a string beside its currency. A parameter or field that is not listed is an error.
  version: "1"
security:
  - token: []
paths:
  /v1/decisions:
    post:
      operationId: decide
      summary: Resolve, reopen, assign or comment on findings, or preview that
      description: The least role is resolver.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Request'}
        required: true
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Outcome'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Conflict'}
        "413": {$ref: '#/components/responses/RequestEntityTooLarge'}
        "415": {$ref: '#/components/responses/UnsupportedMediaType'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/findings:
    get:
      operationId: listFindings
      summary: A page of findings, with the count and the money of all that the filter picks
      description: The least role is reader.
      parameters:
        - name: status
          in: query
          description: open, unless ids are given
          schema:
            type: array
            items:
              type: string
              enum: [open, resolved, cleared, all]
        - name: severity
          in: query
          description: how urgent it is
          schema:
            type: array
            items:
              type: string
              enum: [critical, warning, info]
        - name: kind
          in: query
          description: what is wrong
          schema:
            type: array
            items:
              type: string
              enum: [duplicate_charge, duplicate_order, reference_reused, orphaned_timeout, unreported_payment, stuck_pending, unbooked_result, unconfirmed_success, unknown_reference, status_mismatch, currency_mismatch, amount_mismatch, missing_settlement, unexpected_settlement, duplicate_settlement, settlement_mismatch, fee_mismatch, over_refund, chargeback, missing_deposit, deposit_mismatch, unknown_deposit]
        - name: action
          in: query
          description: what to do
          schema:
            type: array
            items:
              type: string
              enum: [refund, recover, book_payment, reverse_booking, mark_failed, retry_same_reference, check_status, wait, investigate, chase_provider]
        - name: provider
          in: query
          description: the provider's name
          schema:
            type: array
            items: {type: string}
        - name: account
          in: query
          description: our account at the provider
          schema:
            type: array
            items: {type: string}
        - name: operation
          in: query
          description: the direction
          schema:
            type: array
            items:
              type: string
              enum: [payment, payout, refund]
        - name: currency
          in: query
          description: the currency of the amount at risk
          schema:
            type: array
            items: {type: string}
        - name: reference
          in: query
          description: a payment's reference, a batch or a deposit's id
          schema:
            type: array
            items: {type: string}
        - name: order_id
          in: query
          description: the order
          schema:
            type: array
            items: {type: string}
        - name: id
          in: query
          description: a finding's id
          schema:
            type: array
            items: {type: string}
        - name: resolved_as
          in: query
          description: the reason that it was resolved with
          schema:
            type: array
            items:
              type: string
              enum: [timing, refunded, booked, provider_corrected, written_off, test]
        - name: assignee
          in: query
          description: a name, me or nobody
          schema:
            type: array
            items: {type: string}
        - name: min_amount
          in: query
          description: the least at risk, with a currency
          schema:
            type: array
            items: {type: string}
        - name: max_amount
          in: query
          description: the most at risk, with a currency
          schema:
            type: array
            items: {type: string}
        - name: older_than
          in: query
          description: opened longer ago than this, such as 36h or 7d
          schema:
            type: array
            items: {type: string}
        - name: newer_than
          in: query
          description: opened within this long
          schema:
            type: array
            items: {type: string}
        - name: text
          in: query
          description: words in the reference, order id, summary or note
          schema:
            type: array
            items: {type: string}
        - name: sort
          in: query
          description: the order, which is the first unless given
          schema:
            type: string
            enum: [urgency, oldest, newest, amount]
        - name: limit
          in: query
          description: 50 unless given, and at most 1000
          schema: {type: integer, minimum: 0}
        - name: offset
          in: query
          description: how many to pass over
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Page'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/findings.jsonl:
    get:
      operationId: exportFindings
      summary: Every finding that the filter picks, one on each line
      description: The least role is reader.
      parameters:
        - name: status
          in: query
          description: open, unless ids are given
          schema:
            type: array
            items:
              type: string
              enum: [open, resolved, cleared, all]
        - name: severity
          in: query
          description: how urgent it is
          schema:
            type: array
            items:
              type: string
              enum: [critical, warning, info]
        - name: kind
          in: query
          description: what is wrong
          schema:
            type: array
            items:
              type: string
              enum: [duplicate_charge, duplicate_order, reference_reused, orphaned_timeout, unreported_payment, stuck_pending, unbooked_result, unconfirmed_success, unknown_reference, status_mismatch, currency_mismatch, amount_mismatch, missing_settlement, unexpected_settlement, duplicate_settlement, settlement_mismatch, fee_mismatch, over_refund, chargeback, missing_deposit, deposit_mismatch, unknown_deposit]
        - name: action
          in: query
          description: what to do
          schema:
            type: array
            items:
              type: string
              enum: [refund, recover, book_payment, reverse_booking, mark_failed, retry_same_reference, check_status, wait, investigate, chase_provider]
        - name: provider
          in: query
          description: the provider's name
          schema:
            type: array
            items: {type: string}
        - name: account
          in: query
          description: our account at the provider
          schema:
            type: array
            items: {type: string}
        - name: operation
          in: query
          description: the direction
          schema:
            type: array
            items:
              type: string
              enum: [payment, payout, refund]
        - name: currency
          in: query
          description: the currency of the amount at risk
          schema:
            type: array
            items: {type: string}
        - name: reference
          in: query
          description: a payment's reference, a batch or a deposit's id
          schema:
            type: array
            items: {type: string}
        - name: order_id
          in: query
          description: the order
          schema:
            type: array
            items: {type: string}
        - name: id
          in: query
          description: a finding's id
          schema:
            type: array
            items: {type: string}
        - name: resolved_as
          in: query
          description: the reason that it was resolved with
          schema:
            type: array
            items:
              type: string
              enum: [timing, refunded, booked, provider_corrected, written_off, test]
        - name: assignee
          in: query
          description: a name, me or nobody
          schema:
            type: array
            items: {type: string}
        - name: min_amount
          in: query
          description: the least at risk, with a currency
          schema:
            type: array
            items: {type: string}
        - name: max_amount
          in: query
          description: the most at risk, with a currency
          schema:
            type: array
            items: {type: string}
        - name: older_than
          in: query
          description: opened longer ago than this, such as 36h or 7d
          schema:
            type: array
            items: {type: string}
        - name: newer_than
          in: query
          description: opened within this long
          schema:
            type: array
            items: {type: string}
        - name: text
          in: query
          description: words in the reference, order id, summary or note
          schema:
            type: array
            items: {type: string}
        - name: sort
          in: query
          description: the order, which is the first unless given
          schema:
            type: string
            enum: [urgency, oldest, newest, amount]
        - name: limit
          in: query
          description: all unless given
          schema: {type: integer, minimum: 0}
        - name: offset
          in: query
          description: how many to pass over
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: One of these on each line. After a failure, the response is broken off and not ended.
          content:
            application/x-ndjson:
              schema: {$ref: '#/components/schemas/Finding'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/findings/{id}:
    get:
      operationId: getFinding
      summary: A finding, with all that people have said of it
      description: The least role is reader.
      parameters:
        - name: id
          in: path
          required: true
          schema: {type: string}
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Dossier'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/me:
    get:
      operationId: getCaller
      summary: Who the caller is taken for
      description: The least role is reader.
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Caller'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/openapi.yaml:
    get:
      operationId: getSpecification
      summary: This file
      description: The least role is reader.
      responses:
        "200":
          description: Success.
          content:
            application/yaml: {}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
components:
  responses:
    BadRequest:
      description: The request is wrong.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    Conflict:
      description: Things do not stand as the request takes them to.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    Forbidden:
      description: The caller's role is not enough, or the request came from another site.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    NotFound:
      description: There is no such thing, or the API is off.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    RequestEntityTooLarge:
      description: The body is over 1 MiB.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    ServiceUnavailable:
      description: Tieout is busy, or a server that it needs has failed.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    Unauthorized:
      description: The token is missing or not valid.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
    UnsupportedMediaType:
      description: The body is not declared as application/json.
      content:
        application/json:
          schema: {$ref: '#/components/schemas/Problem'}
  schemas:
    Caller:
      description: Caller is who is asking.
      type: object
      additionalProperties: false
      properties:
        name: {type: string}
        role:
          type: string
          enum: [reader, checker, resolver]
        via: {type: string}
      required: [name, via, role]
    Dossier:
      description: Dossier is a finding with all that people have said of it, oldest first.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        action: {type: string}
        actual: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        actual_currency: {type: string}
        amount_at_risk: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        assignee: {type: string}
        cleared_at: {type: string, format: date-time}
        currency: {type: string}
        decisions:
          type: array
          items: {$ref: '#/components/schemas/Note'}
        digest:
          description: '`digest` is what a Request about this finding alone may Expect.'
          type: string
        expected: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        expected_currency: {type: string}
        id: {type: string}
        kind: {type: string}
        note: {type: string}
        opened_at: {type: string, format: date-time}
        operation: {type: string}
        order_id: {type: string}
        proposed_by:
          description: '`proposed_by` has asked for a write-off, which another person must approve.'
          type: string
        provider: {type: string}
        reason:
          type: string
          enum: [timing, refunded, booked, provider_corrected, written_off, test]
        reference: {type: string}
        reopened:
          description: '`reopened` means that it was resolved once, and a person or new evidence has undone that.'
          type: boolean
        resolved_at: {type: string, format: date-time}
        resolved_by: {type: string}
        severity:
          type: string
          enum: [critical, warning, info]
        status: {type: string}
        summary: {type: string}
      required: [id, kind, provider, account, operation, reference, order_id, status, severity, action, amount_at_risk, currency, summary, opened_at, decisions, digest]
    Finding:
      description: Finding is a row of the findings view.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        action: {type: string}
        actual: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        actual_currency: {type: string}
        amount_at_risk: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        assignee: {type: string}
        cleared_at: {type: string, format: date-time}
        currency: {type: string}
        expected: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        expected_currency: {type: string}
        id: {type: string}
        kind: {type: string}
        note: {type: string}
        opened_at: {type: string, format: date-time}
        operation: {type: string}
        order_id: {type: string}
        proposed_by:
          description: '`proposed_by` has asked for a write-off, which another person must approve.'
          type: string
        provider: {type: string}
        reason:
          type: string
          enum: [timing, refunded, booked, provider_corrected, written_off, test]
        reference: {type: string}
        reopened:
          description: '`reopened` means that it was resolved once, and a person or new evidence has undone that.'
          type: boolean
        resolved_at: {type: string, format: date-time}
        resolved_by: {type: string}
        severity:
          type: string
          enum: [critical, warning, info]
        status: {type: string}
        summary: {type: string}
      required: [id, kind, provider, account, operation, reference, order_id, status, severity, action, amount_at_risk, currency, summary, opened_at]
    Note:
      description: Note is a decision about a finding, as its history shows it.
      type: object
      additionalProperties: false
      properties:
        amount_at_risk: {description: '`amount_at_risk` is what the finding stood at.', type: string, pattern: '^-?\d+(\.\d+)?$'}
        assignee: {type: string}
        at: {type: string, format: date-time}
        author: {type: string}
        currency: {type: string}
        note: {type: string}
        reason:
          type: string
          enum: [timing, refunded, booked, provider_corrected, written_off, test]
        verb: {type: string}
        via:
          description: '`via` is what vouches for the name: token, oidc, clickhouse or local.'
          type: string
      required: [verb, author, via, at, amount_at_risk, currency]
    Outcome:
      description: Outcome is what a request did, or would do.
      type: object
      additionalProperties: false
      properties:
        at_risk:
          type: array
          items: {$ref: '#/components/schemas/Total'}
        count:
          description: '`count` is how many findings it applies to. Of those, `proposed` are write-offs that stay open until another person approves.'
          type: integer
          format: int64
        digest: {description: '`digest` is of all that the filter picked.', type: string}
        findings:
          description: '`findings` has the first PageSize that it applies to, as they stood before.'
          type: array
          items: {$ref: '#/components/schemas/Finding'}
        proposed: {type: integer, format: int64}
        recorded: {type: boolean}
        skipped:
          description: '`skipped` counts those that it does not apply to, such as one that is resolved already.'
          type: integer
          format: int64
      required: [recorded, count, proposed, skipped, at_risk, findings, digest]
    Page:
      description: Page is some of the findings that a filter picks.
      type: object
      additionalProperties: false
      properties:
        at_risk:
          type: array
          items: {$ref: '#/components/schemas/Total'}
        count:
          description: '`count` and `at_risk` are of all that it picks. `at_risk` counts each payment once, at its largest finding.'
          type: integer
          format: int64
        findings:
          type: array
          items: {$ref: '#/components/schemas/Finding'}
      required: [findings, count, at_risk]
    Problem:
      description: Problem is the body of every response that is not a success.
      type: object
      additionalProperties: false
      properties:
        error: {description: '`error` says what is wrong, for a person.', type: string}
      required: [error]
    Request:
      description: Request is one decision about the findings that a filter picks.
      type: object
      additionalProperties: false
      properties:
        assignee: {type: string}
        expect:
          description: '`expect` is the Digest of what the person saw. Only a filter that gives ids can do without it.'
          type: string
        filter:
          type: object
          additionalProperties:
            type: array
            items: {type: string}
        note: {type: string}
        preview: {description: '`preview` records nothing.', type: boolean}
        reason:
          type: string
          enum: [timing, refunded, booked, provider_corrected, written_off, test]
        verb: {description: '`verb` is resolve, reopen, assign or comment.', type: string}
      required: [verb, filter]
    Total:
      description: Total is money in one currency, and how many things it is the sum of.
      type: object
      additionalProperties: false
      properties:
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        count: {type: integer, format: int64}
        currency: {type: string}
      required: [currency, amount, count]
  securitySchemes:
    token:
      description: One of the service's tokens, or a JWT of its OpenID Connect issuer.
      type: http
      scheme: bearer
