(comment) @comment
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @attribute
  (#any-of? @_attribute "doc" "typedoc" "spec" "impl" "deprecated" "since" "tag" "decorate"))
(do_block . (unary_operator operator: "@" operand: (call target: (identifier) @_attribute (arguments [(string) (sigil)]))) @docstring
  (#eq? @_attribute "moduledoc"))

; Each clause is found alone, and clauses.py joins them.
(call
  target: (identifier) @_define
  (arguments .
    [
      (identifier) @name
      (call target: (identifier) @name (arguments) @parameters)
      (binary_operator left: [(identifier) @name (call target: (identifier) @name (arguments) @parameters)] operator: "when")
    ]
    ("," @body . (keywords))?)
  (do_block)? @body
  (#any-of? @_define "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate" "defn" "defnp")) @function @top

(call target: (identifier) @_define (arguments . (alias) @name) (do_block . (_)? @body)
  (#any-of? @_define "defmodule" "defprotocol")) @class @top
(call target: (identifier) @_define (arguments . (alias) (keywords . (pair value: (_) @name))) (do_block)
  (#eq? @_define "defimpl")) @scope @method @top
; What a macro writes into another module is no symbol.
((call target: (identifier) @_quote (do_block)) @local (#any-of? @_quote "quote" "test"))

(unary_operator operator: "@" operand: (call
  target: (identifier) @_attribute
  (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "::" right: (_) @body))
  (#any-of? @_attribute "type" "typep" "opaque"))) @type
(unary_operator operator: "@" operand: (call
  target: (identifier) @_attribute
  (arguments [
    (binary_operator left: (call target: (identifier) @name (arguments) @parameters) operator: "::")
    (binary_operator left: (binary_operator left: (call target: (identifier) @name (arguments) @parameters)) operator: "when")
  ])
  (#any-of? @_attribute "callback" "macrocallback"))) @function
(unary_operator operator: "@" operand: (call target: (identifier) @name (arguments) @body
  (#not-match? @name "^(?:(?:module|type)?doc|spec|impl|deprecated|since|(?:module|describe)?tag|decorate|typep?|opaque|(?:macro)?callback|optional_callbacks|behaviour|derive|compile|dialyzer|enforce_keys|(?:before|after)_compile|on_load|on_definition|external_resource|fallback_to_any)$"))) @constant
