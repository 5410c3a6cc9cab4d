(comment) @comment
(value_definition (let_binding) @wrapped) @wrapper
(type_definition (type_binding) @wrapped) @wrapper
(module_definition (module_binding) @wrapped) @wrapper
(class_definition (class_binding) @wrapped) @wrapper

; What `let ... in` binds is no symbol.
(let_expression) @local
(let_binding pattern: [(value_name) @name (parenthesized_operator (_) @name)] . (parameter) "=" @body) @function @top
(let_binding
  pattern: [(value_name) @name (parenthesized_operator (_) @name)]
  "=" @body body: [(fun_expression) (function_expression)]) @function @top
(let_binding pattern: [(value_name) @name (parenthesized_operator (_) @name)] "=" @body (#not-eq? @name "_")) @constant
(external . [(value_name) @name (parenthesized_operator (_) @name)] "=" @body) @function
(value_specification . [(value_name) @name (parenthesized_operator (_) @name)] (function_type)) @function
(value_specification . [(value_name) @name (parenthesized_operator (_) @name)]) @constant
(method_definition name: (_) @name "="? @body) @function @method

(type_binding name: (type_constructor) @name "="? @body) @type @top
(exception_definition (constructor_declaration . (constructor_name) @name)) @type @top
(module_binding name: (module_name) @name [(structure) (signature)] @body .) @class @top
(module_binding name: (module_name) @name body: [(functor) (module_application)] @body) @class @top
(module_type_definition name: (_) @name body: (_) @body) @type
(class_binding name: (_) @name body: (_) @body) @class
