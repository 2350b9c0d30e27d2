// The study's two benchmarks, in the form that the Elm compiler gives them.
var $labkit$foldl = function (list) {
	return A3($elm$core$List$foldl, $elm$core$Basics$add, 0, list);
};
var $labkit$map = function (list) {
	return A2(
		$elm$core$List$map,
		function (a) {
			return a * 2;
		},
		list);
};
_Platform_export({'Lists': {'fromArray': _List_fromArray, 'toArray': _List_toArray, 'foldl': $labkit$foldl, 'map': $labkit$map}});
