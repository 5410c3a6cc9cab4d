(comment) @comment

; In `a <- b <- function()`, the first name is the function's.
(left_assignment
  name: (identifier) @name
  value: (left_assignment value: (function_definition (formal_parameters) @parameters (_) @body .))) @function
(left_assignment
  name: [(identifier) @name (string) @name (dollar . (identifier) @owner . (identifier) @name)]
  value: [(function_definition (formal_parameters) @parameters (_) @body .) (lambda_function (formal_parameters) @parameters (_) @body .)]) @function
(equals_assignment
  name: [(identifier) @name (string) @name (dollar . (identifier) @owner . (identifier) @name)]
  value: [(function_definition (formal_parameters) @parameters (_) @body .) (lambda_function (formal_parameters) @parameters (_) @body .)]) @function
(super_assignment name: (identifier) @name value: (function_definition (formal_parameters) @parameters (_) @body .)) @function

; R6, reference and S4 classes, and their methods.
(program (_ name: (identifier) @name value: (call function: (_) @_maker arguments: (_) @body)) @class
  (#match? @_maker "(?:^|::)(?:R6Class|setRefClass|setClass|ggproto|new_class)$"))
(default_argument
  name: (identifier) @_part
  value: (call arguments: (arguments
    (default_argument name: (identifier) @name value: (function_definition (formal_parameters) @parameters (_) @body .)) @function @method))
  (#any-of? @_part "public" "private" "active" "methods"))
(call
  function: (identifier) @_define
  arguments: (arguments . (string) @name . (string)? @owner (function_definition (formal_parameters) @parameters (_) @body .))
  (#any-of? @_define "setMethod" "setGeneric")) @function

(program [(left_assignment name: (identifier) @name "<-" @body) (equals_assignment name: (identifier) @name "=" @body)] @constant)
; The block of `test_that("title", {...})`.
(arguments . (string) (brace_list) @local)
