from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_cycle():
    """Imports in functions and for types count. Only the package's own lazy ones do not."""
    graph = grimp.build_graph("oneout", cache_dir=None)
    imports = {m: graph.find_modules_directly_imported_by(m) for m in graph.modules - {"oneout"}}
    TopologicalSorter(imports).prepare()
