"""pvpython paraview_dump.py OUT.json FILE...: what ParaView holds at each time of each file.

A file is a time series, or a saved state, of which every source is listed by its name.
"""

import json
import sys
from pathlib import Path

from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy


def contents(source, time):
    source.UpdatePipeline(time)
    data = source.GetClientSideObject().GetOutputDataObject(0)
    if not data.IsA("vtkPointSet") or data.GetNumberOfPoints() == 0:
        return {"time": time, "Points": [], "cells": 0}
    fields = data.GetPointData()
    arrays = [fields.GetArray(i) for i in range(fields.GetNumberOfArrays())]
    return {
        "time": time,
        "Points": vtk_to_numpy(data.GetPoints().GetData()).tolist(),
        "cells": data.GetNumberOfCells(),
        **{array.GetName(): vtk_to_numpy(array).tolist() for array in arrays},
    }


def dump(path):
    if path.endswith(".pvsm"):
        simple.LoadState(path)
        times = list(simple.GetTimeKeeper().TimestepValues)
        sources = {name: source for (name, _), source in simple.GetSources().items()}
        return {name: [contents(each, t) for t in times] for name, each in sources.items()}
    reader = simple.OpenDataFile(path)
    found = [contents(reader, time) for time in reader.TimestepValues]
    simple.Delete(reader)
    return found


Path(sys.argv[1]).write_text(json.dumps([dump(path) for path in sys.argv[2:]]))
