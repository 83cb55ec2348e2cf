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
  /v1/explanation:
    get:
      operationId: explain
      summary: The story of all that a text names
      description: The least role is reader.
      parameters:
        - name: text
          in: query
          description: a reference, an order id, a provider's id, a UTR, a finding's id, a batch or a deposit's id
          schema: {type: string}
        - name: provider
          in: query
          description: only this provider's
          schema: {type: string}
        - name: account
          in: query
          description: only this account's
          schema: {type: string}
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Explanation'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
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
        - name: write_off
          in: query
          description: one that waits for a second person
          schema:
            type: array
            items:
              type: string
              enum: [proposed]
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
          description: the order, which is urgency unless given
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
        - name: write_off
          in: query
          description: one that waits for a second person
          schema:
            type: array
            items:
              type: string
              enum: [proposed]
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
          description: the order, which is urgency unless given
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
          description: the finding's id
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
  /v1/matches:
    post:
      operationId: match
      summary: Match batches and deposits by hand, keep them apart, or preview that
      description: The least role is resolver.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/MatchRequest'}
        required: true
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/MatchOutcome'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Conflict'}
        "413": {$ref: '#/components/responses/RequestEntityTooLarge'}
        "415": {$ref: '#/components/responses/UnsupportedMediaType'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/matches/undo:
    post:
      operationId: unmatch
      summary: Undo a match by hand
      description: The least role is resolver.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/UnmatchRequest'}
        required: true
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/HandMatch'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Conflict'}
        "413": {$ref: '#/components/responses/RequestEntityTooLarge'}
        "415": {$ref: '#/components/responses/UnsupportedMediaType'}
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
  /v1/overview:
    get:
      operationId: getOverview
      summary: Money at risk, ageing, the match rate, providers' health and files
      description: The least role is reader.
      parameters:
        - name: days
          in: query
          description: 'how far back it goes: 30 unless given, and at most 366'
          schema: {type: integer, minimum: 0}
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Overview'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/payments/{provider}/{reference}:
    get:
      operationId: getPayment
      summary: Where a payment stands, and whether it may be sent again
      description: The least role is reader.
      parameters:
        - name: provider
          in: path
          description: the provider's name
          required: true
          schema: {type: string}
        - name: reference
          in: path
          description: the reference that you sent it, percent-encoded
          required: true
          schema: {type: string}
        - name: account
          in: query
          description: our account at the provider, which is needed only where it has several
          schema: {type: string}
        - name: operation
          in: query
          description: the direction, which is payment unless given
          schema:
            type: string
            enum: [payment, payout, refund]
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Payment'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/payments/{provider}/{reference}/check:
    post:
      operationId: checkPayment
      summary: Ask the provider about a payment now, and then say where it stands
      description: The least role is checker.
      parameters:
        - name: provider
          in: path
          description: the provider's name
          required: true
          schema: {type: string}
        - name: reference
          in: path
          description: the reference that you sent it, percent-encoded
          required: true
          schema: {type: string}
        - name: account
          in: query
          description: our account at the provider, which is needed only where it has several
          schema: {type: string}
        - name: operation
          in: query
          description: the direction, which is payment unless given
          schema:
            type: string
            enum: [payment, payout, refund]
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Checked'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Conflict'}
        "413": {$ref: '#/components/responses/RequestEntityTooLarge'}
        "415": {$ref: '#/components/responses/UnsupportedMediaType'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/rejected:
    get:
      operationId: listRejected
      summary: Records that could not be read, with their payloads for a resolver
      description: The least role is reader.
      parameters:
        - name: topic
          in: query
          description: where they came from
          schema: {type: string}
        - name: reason
          in: query
          description: a group's reason
          schema: {type: string}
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
              schema: {$ref: '#/components/schemas/RejectedPage'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/reports/{period}:
    get:
      operationId: getReport
      summary: 'A period''s report: as it was signed, or else as things stand'
      description: The least role is reader.
      parameters:
        - name: period
          in: path
          description: a day such as 2027-01-31, or a month such as 2027-01
          required: true
          schema: {type: string}
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Report'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/signatures:
    post:
      operationId: sign
      summary: Sign the report that you saw
      description: The least role is resolver.
      requestBody:
        content:
          application/json:
            schema: {$ref: '#/components/schemas/SignRequest'}
        required: true
      responses:
        "200":
          description: Success.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Report'}
        "400": {$ref: '#/components/responses/BadRequest'}
        "401": {$ref: '#/components/responses/Unauthorized'}
        "403": {$ref: '#/components/responses/Forbidden'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Conflict'}
        "413": {$ref: '#/components/responses/RequestEntityTooLarge'}
        "415": {$ref: '#/components/responses/UnsupportedMediaType'}
        "503": {$ref: '#/components/responses/ServiceUnavailable'}
  /v1/ties:
    get:
      operationId: listTies
      summary: Batches beside deposits, with suggestions and matches by hand
      description: The least role is reader.
      parameters:
        - name: provider
          in: query
          description: the provider's name
          schema: {type: string}
        - name: account
          in: query
          description: our account at the provider
          schema: {type: string}
        - name: currency
          in: query
          description: such as USD
          schema: {type: string}
        - name: state
          in: query
          description: open is any that a person should look at
          schema:
            type: string
            enum: [open, missing, mismatched, unknown, in_transit, awaiting_report, deposited, carried_forward, unchecked, suggested, unlisted]
        - name: from
          in: query
          description: the first day, such as 2027-01-31
          schema: {type: string}
        - name: until
          in: query
          description: the last day
          schema: {type: string}
        - name: text
          in: query
          description: part of a batch's name, an id, a description or an amount
          schema: {type: string}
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
              schema: {$ref: '#/components/schemas/TiePage'}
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
    AgeBand:
      description: AgeBand is the open findings of an age.
      type: object
      additionalProperties: false
      properties:
        age: {type: string}
        at_risk:
          type: array
          items: {$ref: '#/components/schemas/Total'}
        count: {type: integer, format: int64}
        critical: {type: integer, format: int64}
        max_days: {type: integer, format: int64}
        min_days:
          description: '`min_days` and `max_days` are for the filters older_than and newer_than. The last band has no `max_days`.'
          type: integer
          format: int64
      required: [age, min_days, count, critical, at_risk]
    Balance:
      description: 'Balance is what one provider account owes us in one currency: opening + collected - refunds - payouts - chargebacks - fees + adjustments + exchanged - deposits - write_offs + recoveries + prior_periods - deferred = closing'
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        adjustments: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        chargebacks: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        closing: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        collected: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        currency: {type: string}
        deferred:
          description: '`deferred` is of unsigned days, and came after a later period was signed. It counts after that one.'
          type: string
          pattern: ^-?\d+(\.\d+)?$
        deposits: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        exchanged: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        fees: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        opening: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        parts:
          description: '`parts` add up to `closing`.'
          type: array
          items: {$ref: '#/components/schemas/Part'}
        payouts: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        prior_movements: {$ref: '#/components/schemas/Movements'}
        prior_periods:
          description: '`prior_periods` came, or was withdrawn, after its own period was signed. `prior_movements` says what it is made of.'
          type: string
          pattern: ^-?\d+(\.\d+)?$
        provider: {type: string}
        recoveries: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        refunds: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        write_offs: {type: string, pattern: '^-?\d+(\.\d+)?$'}
      required: [provider, account, currency, opening, collected, refunds, payouts, chargebacks, fees, adjustments, exchanged, deposits, write_offs, recoveries, prior_periods, deferred, closing, parts]
    Batch:
      description: Batch is a row of the batches view. Days are written as 2027-01-31.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        batch: {type: string}
        currency: {type: string}
        day: {type: string}
        deposited: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        due: {type: string}
        id: {description: '`id` names it in a MatchRequest.', type: string}
        lines: {type: integer, format: int64}
        merchant: {type: string}
        net: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        payout: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        provider: {type: string}
        state: {type: string}
      required: [id, provider, account, merchant, batch, day, due, lines, net, payout, deposited, currency, state]
    Call:
      description: Call is what came of asking. It is never advice.
      type: object
      additionalProperties: false
      properties:
        result:
          type: string
          enum: [answered, asked_recently, breaker_open, error, no_status_client, not_asked, rate_limited, under_way, unusable]
        summary: {type: string}
      required: [result, summary]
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
    Checked:
      description: Checked is a payment after its provider was to be asked about it.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        accounts:
          description: '`accounts` lists those that have the reference, if the reason is account_needed.'
          type: array
          items: {type: string}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        call: {$ref: '#/components/schemas/Call'}
        currency: {type: string}
        findings:
          description: '`findings` are those that hold now, resolved or not, with those of its order.'
          type: array
          items: {$ref: '#/components/schemas/Finding'}
        operation: {type: string}
        order_id: {type: string}
        parked: {type: boolean}
        provider: {type: string}
        reference: {type: string}
        retry: {$ref: '#/components/schemas/Retry'}
        state:
          description: '`state` is unknown for one that Tieout has not heard of, too. It is never advice.'
          type: string
      required: [provider, account, operation, reference, state, parked, findings, retry, call]
    Counsel:
      description: Counsel is a ground, the advice that it gives, and both in plain words.
      type: object
      additionalProperties: false
      properties:
        advice:
          type: string
          enum: [retry_same_reference, do_not_retry, wait]
        reason:
          type: string
          enum: [not_at_provider, repeat_is_safe, already_paid, order_paid, already_refunded, refunded_meanwhile, charged_back, reference_reused, reversed, failed, turned_away, customer_has_paid, sides_disagree, before_history, not_heard_of, in_flight, pending, awaiting_provider, too_soon, parked, other_in_doubt, overflowed, account_needed, just_changed, rejudging, behind, unproven, unavailable, error]
        summary: {type: string}
      required: [advice, reason, summary]
    Day:
      description: Day is one day's findings, by the company's time zone, and its payments, by each provider's time zone.
      type: object
      additionalProperties: false
      properties:
        cleared: {type: integer, format: int64}
        day: {type: string}
        matched: {type: integer, format: int64}
        opened:
          description: '`opened` counts findings that opened again too. One that is resolved is not counted again when it clears.'
          type: integer
          format: int64
        payments: {type: integer, format: int64}
        resolved: {type: integer, format: int64}
        unmatched: {type: integer, format: int64}
        waiting: {type: integer, format: int64}
      required: [day, opened, cleared, resolved, payments, matched, waiting, unmatched]
    Deposit:
      description: 'Deposit is a bank entry: a row of the deposits view, or one whose `state` is unlisted.'
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        bank_account: {type: string}
        currency: {type: string}
        day: {type: string}
        description: {type: string}
        id: {description: '`id` names it in a MatchRequest.', type: string}
        provider: {type: string}
        state: {type: string}
      required: [id, provider, account, bank_account, day, amount, currency, description, state]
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
    Explained:
      description: Explained is a finding in plain words.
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
        evidence:
          description: '`evidence` has the places, from 0, of the steps in the timeline that the rule goes by.'
          type: array
          items: {type: integer, format: int64}
        expected: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        expected_currency: {type: string}
        id: {type: string}
        kind: {type: string}
        may_be_repaid:
          description: '`may_be_repaid` means that some of the amount at risk may have gone back already, so that moving all of it could do so twice. `to_do` says how.'
          type: boolean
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
        rule:
          description: '`rule` says when such a finding opens, and `to_do` what its action means.'
          type: string
        severity:
          type: string
          enum: [critical, warning, info]
        status: {type: string}
        summary: {type: string}
        title: {type: string}
        to_do: {type: string}
      required: [id, kind, provider, account, operation, reference, order_id, status, severity, action, amount_at_risk, currency, summary, opened_at, decisions, digest, title, rule, to_do, may_be_repaid, evidence]
    Explanation:
      description: Explanation is all that a text names.
      type: object
      additionalProperties: false
      properties:
        findings:
          type: array
          items: {$ref: '#/components/schemas/Explained'}
        headline: {description: '`headline` answers "was I charged twice?" in one line.', type: string}
        more: {type: boolean}
        stories:
          description: '`stories` has the most pressing first. `more` means that the text names further payments than these.'
          type: array
          items: {$ref: '#/components/schemas/Story'}
        timeline:
          description: '`timeline` and `findings` are of what belongs to no payment: a batch, a deposit, or lines that none has claimed.'
          type: array
          items: {$ref: '#/components/schemas/Step'}
      required: [headline, stories, more, timeline, findings]
    Exposure:
      description: Exposure is what is at risk at a provider in one currency. An order's findings have no provider.
      type: object
      additionalProperties: false
      properties:
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        count: {type: integer, format: int64}
        critical: {type: integer, format: int64}
        currency: {type: string}
        kind: {type: string}
        oldest_opened_at: {type: string, format: date-time}
        provider: {type: string}
      required: [provider, currency, amount, count, critical, oldest_opened_at]
    Files:
      description: Files says whether the reports and statements have arrived. Having no findings means nothing if one has not.
      type: object
      additionalProperties: false
      properties:
        imported:
          description: '`imported` and `with_problems` count the files of the overview''s days that were not withdrawn.'
          type: integer
          format: int64
        late_reports:
          description: '`late_reports` are of any day, the oldest first.'
          type: array
          items: {$ref: '#/components/schemas/LateReport'}
        latest:
          description: '`latest` and `troubled` are the newest few of each. A problem is a failed or unfinished import, a row that could not be read, a file that does not add up, or a gap before it.'
          type: array
          items: {$ref: '#/components/schemas/ImportedFile'}
        troubled:
          type: array
          items: {$ref: '#/components/schemas/ImportedFile'}
        with_problems: {type: integer, format: int64}
      required: [imported, with_problems, latest, troubled, late_reports]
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
    HandMatch:
      description: HandMatch is a match by hand that has not been undone.
      type: object
      additionalProperties: false
      properties:
        at: {type: string, format: date-time}
        author: {type: string}
        id: {type: string}
        note: {type: string}
        state:
          description: '`state` is applied; pending, until the tie-out has run; dormant, while something that it names is gone, as with a withdrawn file; overruled, if an earlier one has some of it; or apart, if it keeps them apart.'
          type: string
        tie:
          description: '`tie` has what is gone as the person saw it.'
          allOf:
            - {$ref: '#/components/schemas/Tie'}
        via:
          description: '`via` is what vouches for the name: token, oidc, clickhouse or local.'
          type: string
      required: [id, state, author, via, at, note, tie]
    ImportedFile:
      description: ImportedFile is a row of the imports view.
      type: object
      additionalProperties: false
      properties:
        format: {type: string}
        id: {type: string}
        imported_at: {type: string, format: date-time}
        name: {type: string}
        problems:
          type: array
          items: {type: string}
        rejected: {type: integer, format: int64}
        rows: {type: integer, format: int64}
        skipped:
          description: '`skipped` are the batch or statement numbers that no file has, just before this one''s.'
          type: array
          items: {type: string}
        state: {type: string}
      required: [id, name, format, state, imported_at, rows, rejected, problems, skipped]
    LateReport:
      description: LateReport is a report that is overdue as a whole. Its Total counts payments.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        count: {type: integer, format: int64}
        currency: {type: string}
        due: {type: string}
        provider: {type: string}
      required: [provider, account, due, currency, amount, count]
    LeftOut:
      description: LeftOut is how many entries each list of a report lacks.
      type: object
      additionalProperties: false
      properties:
        missing_files: {type: integer, format: int64}
        open_findings: {type: integer, format: int64}
        write_offs: {type: integer, format: int64}
      required: [write_offs, open_findings, missing_files]
    MatchOutcome:
      description: MatchOutcome is what a MatchRequest did, or would do.
      type: object
      additionalProperties: false
      properties:
        digest: {type: string}
        id: {description: '`id` is that of the match, once it is recorded.', type: string}
        recorded: {type: boolean}
        replaces:
          description: '`replaces` has the rules'' own matches that it breaks up.'
          type: array
          items: {$ref: '#/components/schemas/Tie'}
        tie: {$ref: '#/components/schemas/Tie'}
      required: [recorded, tie, replaces, digest]
    MatchRequest:
      description: MatchRequest matches batches and deposits by hand.
      type: object
      additionalProperties: false
      properties:
        apart:
          description: '`apart` says the opposite: that no rule may match these batches with these deposits, or suggest it.'
          type: boolean
        batches:
          description: '`batches` are ids, or names that only one batch has. `deposits` are ids, with or without their day.'
          type: array
          items: {type: string}
        deposits:
          type: array
          items: {type: string}
        expect: {description: '`expect`, if given, is the Digest of what the person saw.', type: string}
        note: {type: string}
        preview: {description: '`preview` records nothing.', type: boolean}
        suggestion:
          description: '`suggestion` is the id of one, in place of both. It then needs no note.'
          type: string
    MissingFile:
      description: MissingFile is a reason to think that the figures are not whole.
      type: object
      additionalProperties: false
      properties:
        detail: {type: string}
        kind:
          description: '`kind` is late_report, skipped_number, failed_import, unfinished_import, rejected_rows or short_statement.'
          type: string
        name:
          description: '`name` is that of the provider account, file or bank account.'
          type: string
      required: [kind, name, detail]
    Movements:
      description: Movements are what changes a balance.
      type: object
      additionalProperties: false
      properties:
        adjustments: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        chargebacks: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        collected: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        deposits: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        exchanged: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        fees: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        payouts: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        recoveries: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        refunds: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        write_offs: {type: string, pattern: '^-?\d+(\.\d+)?$'}
      required: [collected, refunds, payouts, chargebacks, fees, adjustments, exchanged, deposits, write_offs, recoveries]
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
    Overview:
      description: Overview is what a finance team opens each morning.
      type: object
      additionalProperties: false
      properties:
        ageing:
          description: '`ageing` has every band, the youngest first, and adds up to `at_risk`.'
          type: array
          items: {$ref: '#/components/schemas/AgeBand'}
        at:
          description: '`at` is when it was made, and `days` how many its figures by day and by provider go back, today included.'
          type: string
          format: date-time
        at_risk:
          description: '`at_risk` is by currency, and `by_severity` has all three, the most urgent first.'
          type: array
          items: {$ref: '#/components/schemas/Total'}
        awaiting_approval: {type: integer, format: int64}
        by_day:
          description: '`by_day` has every one of those days, the oldest first.'
          type: array
          items: {$ref: '#/components/schemas/Day'}
        by_kind:
          type: array
          items: {$ref: '#/components/schemas/Exposure'}
        by_provider:
          description: '`by_provider` adds up to `at_risk`. `by_kind` may add up to more, since a payment may have several kinds. Both are by currency, and then the largest first.'
          type: array
          items: {$ref: '#/components/schemas/Exposure'}
        by_severity:
          type: array
          items: {$ref: '#/components/schemas/SeverityCount'}
        days: {type: integer, format: int64}
        files: {$ref: '#/components/schemas/Files'}
        open: {type: integer, format: int64}
        providers:
          type: array
          items: {$ref: '#/components/schemas/ProviderHealth'}
        rejected:
          description: '`rejected` counts the records that could not be read in the last 24 hours.'
          type: integer
          format: int64
        rolled_up_at:
          description: '`rolled_up_at` is how fresh the counts of payments and calls, and the late reports, are: they have all that was stored before it. It is nil until they are first made. All else is as of `at`.'
          type: string
          format: date-time
        unassigned:
          description: '`unassigned` findings have no assignee, and those `awaiting_approval` a write-off that was proposed.'
          type: integer
          format: int64
      required: [at, days, open, at_risk, by_severity, by_provider, by_kind, ageing, unassigned, awaiting_approval, by_day, providers, files, rejected]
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
    Part:
      description: Part is some of a closing balance.
      type: object
      additionalProperties: false
      properties:
        age_days: {type: integer, format: int64}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        class: {description: '`class` is in_transit, reserve, break or other.', type: string}
        count:
          description: '`count` is more than 1 where it stands for several that the list is too short for.'
          type: integer
          format: int64
        kind:
          description: '`kind` says what it is, such as awaiting_deposit or missing_settlement.'
          type: string
        reference:
          description: '`reference` is a batch''s name or a deposit''s id, if it is of just one.'
          type: string
        since:
          description: '`since` is its earliest day, if it has one, and `age_days` the days from then to the period''s end.'
          type: string
      required: [class, kind, reference, since, age_days, amount, count]
    Payment:
      description: Payment is where a payment stands, and whether it may be sent again.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        accounts:
          description: '`accounts` lists those that have the reference, if the reason is account_needed.'
          type: array
          items: {type: string}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        currency: {type: string}
        findings:
          description: '`findings` are those that hold now, resolved or not, with those of its order.'
          type: array
          items: {$ref: '#/components/schemas/Finding'}
        operation: {type: string}
        order_id: {type: string}
        parked: {type: boolean}
        provider: {type: string}
        reference: {type: string}
        retry: {$ref: '#/components/schemas/Retry'}
        state:
          description: '`state` is unknown for one that Tieout has not heard of, too. It is never advice.'
          type: string
      required: [provider, account, operation, reference, state, parked, findings, retry]
    Problem:
      description: Problem is the body of every response that is not a success.
      type: object
      additionalProperties: false
      properties:
        error: {description: '`error` says what is wrong, for a person.', type: string}
        retry:
          description: '`retry` is given under /v1/payments and is always wait, for a client that does not look at the status.'
          allOf:
            - {$ref: '#/components/schemas/Counsel'}
      required: [error]
    ProviderHealth:
      description: ProviderHealth sums the provider_reliability view for one provider.
      type: object
      additionalProperties: false
      properties:
        calls: {type: integer, format: int64}
        checks: {type: integer, format: int64}
        double_charges: {type: integer, format: int64}
        failed: {type: integer, format: int64}
        failed_checks: {type: integer, format: int64}
        matched: {type: integer, format: int64}
        mean_call_ms: {description: '`mean_call_ms` is 0 if no attempt gives its duration.', type: integer, format: int64}
        payments: {type: integer, format: int64}
        provider: {type: string}
        timed_out_paid: {type: integer, format: int64}
        timed_out_unknown: {type: integer, format: int64}
        timed_out_unpaid: {type: integer, format: int64}
        timeouts: {type: integer, format: int64}
        unmatched: {type: integer, format: int64}
        waiting: {type: integer, format: int64}
      required: [provider, payments, matched, waiting, unmatched, failed, calls, timeouts, timed_out_paid, timed_out_unpaid, timed_out_unknown, double_charges, checks, failed_checks]
    Reject:
      description: Reject is a record that could not be read.
      type: object
      additionalProperties: false
      properties:
        offset: {type: integer, format: int64}
        partition: {type: integer, format: int64}
        payload: {description: '`payload` is left out for someone who only reads.', type: string}
        reason: {type: string}
        rejected_at: {type: string, format: date-time}
        topic: {type: string}
      required: [topic, partition, offset, rejected_at, reason]
    RejectGroup:
      description: RejectGroup counts the records of one topic that were rejected for one reason.
      type: object
      additionalProperties: false
      properties:
        count: {type: integer, format: int64}
        latest: {type: string, format: date-time}
        reason:
          description: '`reason` has an ellipsis for each value that the records'' own reasons quote. It is what a RejectedQuery takes.'
          type: string
        topic: {type: string}
      required: [topic, reason, count, latest]
    RejectedPage:
      description: RejectedPage is some of the last 30 days' rejected records, the newest first.
      type: object
      additionalProperties: false
      properties:
        count:
          description: '`count` is of all that the query picks. `groups` are the largest among all records, whatever it picks.'
          type: integer
          format: int64
        groups:
          type: array
          items: {$ref: '#/components/schemas/RejectGroup'}
        has_payloads: {description: '`has_payloads` says whether this person is shown them.', type: boolean}
        records:
          type: array
          items: {$ref: '#/components/schemas/Reject'}
      required: [records, count, groups, has_payloads]
    Related:
      description: Related is another payment that bears on one.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        currency: {type: string}
        operation: {type: string}
        order_id: {type: string}
        provider: {type: string}
        reference: {type: string}
        relation: {description: '`relation` is same_order, refund or original.', type: string}
        state:
          description: '`state` is unknown for one that Tieout has not heard of, too. It is never advice.'
          type: string
      required: [relation, provider, account, operation, reference, state]
    Report:
      description: Report rolls what each provider owes from a period's start to its end. Its JSON is a stored format too.
      type: object
      additionalProperties: false
      properties:
        balances:
          type: array
          items: {$ref: '#/components/schemas/Balance'}
        cannot_sign:
          description: '`cannot_sign` says why an unsigned report cannot be signed now, if so.'
          type: string
        digest: {description: '`digest` is of all the above.', type: string}
        from: {description: '`from` and `until` are its first and last day, in `zone`.', type: string}
        left_out:
          description: '`left_out` counts what the lists are too short for. Every sum includes it.'
          allOf:
            - {$ref: '#/components/schemas/LeftOut'}
        missing_files:
          type: array
          items: {$ref: '#/components/schemas/MissingFile'}
        notes:
          description: '`notes` are sentences that the reader needs.'
          type: array
          items: {type: string}
        open_at_risk:
          type: array
          items: {$ref: '#/components/schemas/Total'}
        open_findings:
          description: '`open_findings` were open at the period''s end, the most urgent first. `open_at_risk` counts each payment once.'
          type: array
          items: {$ref: '#/components/schemas/Finding'}
        period: {type: string}
        signature:
          description: '`signature` is there if the report is a signed snapshot.'
          allOf:
            - {$ref: '#/components/schemas/Signature'}
        until: {type: string}
        write_offs:
          description: '`write_offs` has the recoveries too, oldest first.'
          type: array
          items: {$ref: '#/components/schemas/WriteOff'}
        zone: {type: string}
      required: [period, from, until, zone, balances, write_offs, open_findings, open_at_risk, missing_files, left_out, notes, digest]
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
          additionalProperties: false
          properties:
            account:
              description: our account at the provider
              type: array
              items: {type: string}
            action:
              description: what to do
              type: array
              items:
                type: string
                enum: [refund, recover, book_payment, reverse_booking, mark_failed, retry_same_reference, check_status, wait, investigate, chase_provider]
            assignee:
              description: a name, me or nobody
              type: array
              items: {type: string}
            currency:
              description: the currency of the amount at risk
              type: array
              items: {type: string}
            id:
              description: a finding's id
              type: array
              items: {type: string}
            kind:
              description: what is wrong
              type: array
              items:
                type: string
                enum: [duplicate_charge, duplicate_order, reference_reused, orphaned_timeout, unreported_payment, stuck_pending, unbooked_result, unconfirmed_success, unknown_reference, status_mismatch, currency_mismatch, amount_mismatch, missing_settlement, unexpected_settlement, duplicate_settlement, settlement_mismatch, fee_mismatch, over_refund, chargeback, missing_deposit, deposit_mismatch, unknown_deposit]
            max_amount:
              description: the most at risk, with a currency
              type: array
              items: {type: string}
            min_amount:
              description: the least at risk, with a currency
              type: array
              items: {type: string}
            newer_than:
              description: opened within this long
              type: array
              items: {type: string}
            older_than:
              description: opened longer ago than this, such as 36h or 7d
              type: array
              items: {type: string}
            operation:
              description: the direction
              type: array
              items:
                type: string
                enum: [payment, payout, refund]
            order_id:
              description: the order
              type: array
              items: {type: string}
            provider:
              description: the provider's name
              type: array
              items: {type: string}
            reference:
              description: a payment's reference, a batch or a deposit's id
              type: array
              items: {type: string}
            resolved_as:
              description: the reason that it was resolved with
              type: array
              items:
                type: string
                enum: [timing, refunded, booked, provider_corrected, written_off, test]
            severity:
              description: how urgent it is
              type: array
              items:
                type: string
                enum: [critical, warning, info]
            status:
              description: open, unless ids are given
              type: array
              items:
                type: string
                enum: [open, resolved, cleared, all]
            text:
              description: words in the reference, order id, summary or note
              type: array
              items: {type: string}
            write_off:
              description: one that waits for a second person
              type: array
              items:
                type: string
                enum: [proposed]
        note: {type: string}
        preview: {description: '`preview` records nothing.', type: boolean}
        reason:
          type: string
          enum: [timing, refunded, booked, provider_corrected, written_off, test]
        verb: {description: '`verb` is resolve, reopen, assign or comment.', type: string}
      required: [verb, filter]
    Retry:
      description: Retry is advice on sending a payment again, and how fresh that is.
      type: object
      additionalProperties: false
      properties:
        advice:
          type: string
          enum: [retry_same_reference, do_not_retry, wait]
        age_ms: {type: integer, format: int64}
        as_of:
          description: '`as_of` is a time before which all input is accounted for, and `age_ms` how long ago that was. Both are left out if no time is proven.'
          type: string
          format: date-time
        next_check_at: {description: '`next_check_at` is when Tieout will next ask the provider.', type: string, format: date-time}
        provider_heard_at:
          description: '`provider_heard_at` dates the latest that the provider has said of the payment.'
          type: string
          format: date-time
        reason:
          type: string
          enum: [not_at_provider, repeat_is_safe, already_paid, order_paid, already_refunded, refunded_meanwhile, charged_back, reference_reused, reversed, failed, turned_away, customer_has_paid, sides_disagree, before_history, not_heard_of, in_flight, pending, awaiting_provider, too_soon, parked, other_in_doubt, overflowed, account_needed, just_changed, rejudging, behind, unproven, unavailable, error]
        summary: {type: string}
      required: [advice, reason, summary]
    SeverityCount:
      description: SeverityCount is how many open findings have a severity.
      type: object
      additionalProperties: false
      properties:
        count: {type: integer, format: int64}
        severity:
          type: string
          enum: [critical, warning, info]
      required: [severity, count]
    SignRequest:
      description: SignRequest signs the report that a person saw.
      type: object
      additionalProperties: false
      properties:
        expect: {description: '`expect` is that report''s Digest.', type: string}
        note: {type: string}
        period: {type: string}
      required: [period, expect]
    Signature:
      description: Signature is who signed a report.
      type: object
      additionalProperties: false
      properties:
        at: {type: string, format: date-time}
        author: {type: string}
        note: {type: string}
        via:
          description: '`via` is what vouches for the name: token, oidc, clickhouse or local.'
          type: string
      required: [author, via, at, note]
    Source:
      description: Source is where a step was read.
      type: object
      additionalProperties: false
      properties:
        file: {description: '`file` is the id in the imports view.', type: string}
        file_name: {type: string}
        kind:
          description: '`kind` is kafka, file, webhook, feed, status_check or tie_out.'
          type: string
        matched_by:
          description: '`matched_by` is provider_id or amount for an event that came with no reference.'
          type: string
        offset: {type: integer, format: int64}
        partition: {type: integer, format: int64}
        row: {type: integer, format: int64}
        summary: {description: '`summary` says all that in words.', type: string}
        topic: {type: string}
      required: [kind, summary]
    Step:
      description: Step is one event of a timeline.
      type: object
      additionalProperties: false
      properties:
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        at: {type: string, format: date-time}
        batch: {type: string}
        borrowed: {type: boolean}
        counterparty: {type: string}
        currency: {type: string}
        date_only:
          description: '`date_only` means that only the day is known, and `borrowed` that the event gave no time, so that `at` is when it came.'
          type: boolean
        deposit: {type: string}
        fee: {description: '`fee` and `net` are in `net_currency`.', type: string, pattern: '^-?\d+(\.\d+)?$'}
        ignored:
          description: '`ignored` is withdrawn if its file was taken back, or copy if another file has the same. It then counts for nothing.'
          type: string
        net: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        net_currency: {type: string}
        order_id: {type: string}
        provider_id: {type: string}
        result:
          description: '`result` is an attempt''s outcome, a status, a line''s category, how a check went, or the state of a batch or deposit.'
          type: string
        side: {type: string}
        source: {$ref: '#/components/schemas/Source'}
        summary: {description: '`summary` says what happened, with no amount.', type: string}
        type:
          description: '`type` is attempt, status, settlement, notice, check, batch or bank.'
          type: string
        utr: {type: string}
      required: [at, side, type, summary, source]
    Story:
      description: Story is all that is known of one payment.
      type: object
      additionalProperties: false
      properties:
        charged:
          description: '`charged` and `headline` answer "was I charged twice?", for programs and for people.'
          type: string
        findings:
          description: '`findings` has those that have cleared too, and those of its order.'
          type: array
          items: {$ref: '#/components/schemas/Explained'}
        headline: {type: string}
        named_by:
          description: '`named_by` is what the text is of it: reference, order_id, provider_id, utr or finding.'
          type: string
        next:
          description: '`next` says what to do, in order.'
          type: array
          items: {type: string}
        payment: {$ref: '#/components/schemas/Payment'}
        related:
          type: array
          items: {$ref: '#/components/schemas/Related'}
        steps_left_out: {type: integer, format: int64}
        timeline:
          description: '`timeline` is oldest first, and ends with the payouts and deposits of its batches. `steps_left_out` counts those cut from the middle of a long one.'
          type: array
          items: {$ref: '#/components/schemas/Step'}
      required: [payment, named_by, charged, headline, timeline, related, findings, next]
    Suggestion:
      description: Suggestion is a match that a person may find to be right.
      type: object
      additionalProperties: false
      properties:
        id: {type: string}
        tie: {$ref: '#/components/schemas/Tie'}
        why: {type: string}
      required: [id, why, tie]
    Tie:
      description: Tie is batches beside the deposits that pay them. One side is empty while they are unmatched.
      type: object
      additionalProperties: false
      properties:
        batches:
          type: array
          items: {$ref: '#/components/schemas/Batch'}
        currency: {type: string}
        day:
          description: '`day` is the earliest of theirs, and `state` that of the first batch that is not deposited, or else of the first batch or deposit.'
          type: string
        deposited: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        deposits:
          type: array
          items: {$ref: '#/components/schemas/Deposit'}
        difference: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        hand_match: {description: '`hand_match` is the id of the match by hand that ties them.', type: string}
        matched_by: {type: string}
        payouts:
          description: '`difference` is `deposited` less `payouts`, so it is negative if the bank is short.'
          type: string
          pattern: ^-?\d+(\.\d+)?$
        state: {type: string}
      required: [batches, deposits, day, state, payouts, deposited, difference, currency]
    TiePage:
      description: TiePage is some of the ties that a query picks, the newest first.
      type: object
      additionalProperties: false
      properties:
        count: {type: integer, format: int64}
        matches:
          type: array
          items: {$ref: '#/components/schemas/HandMatch'}
        suggestions:
          description: '`suggestions` and `matches` are the newest MostPerPage that the query picks, whatever its State and Offset.'
          type: array
          items: {$ref: '#/components/schemas/Suggestion'}
        ties:
          type: array
          items: {$ref: '#/components/schemas/Tie'}
      required: [ties, count, suggestions, matches]
    Total:
      description: Total is money in one currency, and how many things it is the sum of.
      type: object
      additionalProperties: false
      properties:
        amount: {type: string, pattern: '^-?\d+(\.\d+)?$'}
        count: {type: integer, format: int64}
        currency: {type: string}
      required: [currency, amount, count]
    UnmatchRequest:
      description: UnmatchRequest undoes a match by hand.
      type: object
      additionalProperties: false
      properties:
        id: {type: string}
        note: {type: string}
      required: [id]
    WriteOff:
      description: WriteOff is money that was given up, or with `recovery` came back into question.
      type: object
      additionalProperties: false
      properties:
        account: {type: string}
        amount:
          description: '`amount` is what it adds to its payment''s money that is written off, or takes back.'
          type: string
          pattern: ^-?\d+(\.\d+)?$
        at: {type: string, format: date-time}
        by:
          description: '`by` approved the write-off, and `proposed_by` asked for it if that took two. For a recovery, `note` says what became of it.'
          type: string
        currency: {type: string}
        finding_id: {type: string}
        in_balance:
          description: '`in_balance` is its share of the balance''s write_offs or recoveries: negative for money that we owed, and zero for a loss that the balance does not hold.'
          type: string
          pattern: ^-?\d+(\.\d+)?$
        kind: {type: string}
        note: {type: string}
        proposed_by: {type: string}
        provider: {type: string}
        recovery: {type: boolean}
        reference: {type: string}
      required: [recovery, at, by, proposed_by, note, finding_id, kind, provider, account, reference, amount, in_balance, currency]
  securitySchemes:
    token:
      description: One of the service's tokens, or a JWT of its OpenID Connect issuer.
      type: http
      scheme: bearer
