(comment) @comment

; A signature and each equation are found alone, and clauses.py joins them. What is under `where` or `let` is no symbol.
(decls) @local
(signature name: [(variable) (operator)] @name !lhs) @function @top
(function name: (_) @name !patterns rhs: [(exp_literal) (exp_list)] @body) @constant
(function name: (_) @name ["=" (guard_equation)] @body) @function @top
(function infix: (infix op: (varop (_) @name)) ["=" (guard_equation)] @body) @function @top
(foreign_import (signature) @wrapped) @wrapper
(pattern_synonym (signature . (constructor) @name)) @function
(pattern_synonym (equation lhs: [(pat_name) @name (pat_apply . (pat_name) @name)] rhs: (_) @body)) @function

(adt name: (_) @name ["=" (where)]? @body) @type
(newtype name: (_) @name ["=" (where)] @body) @type
(type_alias name: (_) @name "=" @body) @type
(type_family (head name: (_) @name) (where)? @body) @type
(class (class_head class: (_) @name) (class_body)? @body) @class
(instance (instance_head . (class_name) . (_) @name)) @scope @method
