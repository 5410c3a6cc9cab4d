(comment) @comment
(spec) @attribute
((wild_attribute name: (attr_name name: (atom) @_attribute)) @attribute (#eq? @_attribute "doc"))

; Each clause is found alone, and clauses.py joins them.
(fun_decl clause: (function_clause name: (atom) @name args: (_) @parameters body: (_) @body)) @function
(callback fun: (atom) @name . sigs: (type_sig args: (_) @parameters)) @function

(pp_define lhs: (macro_lhs name: (_) @name args: (_) @parameters) . replacement: (_) @body) @function
(pp_define lhs: (macro_lhs name: (_) @name !args) . replacement: (_) @body) @constant
(record_decl name: (_) @name "{" @body) @type
(type_alias name: (type_name name: (_) @name) "::" @body) @type
(opaque name: (type_name name: (_) @name) "::" @body) @type
