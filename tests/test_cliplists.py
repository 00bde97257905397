import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from recordings import noise, write, write_all

from soundscene import InputError, load_dataset
from soundscene.audio import load_clip

FILES = ["audio/été 1.wav", "audio/b.wav", "audio/c.wav", "audio/d.wav"]
CLEAN = """path,label,location,start,end,notes
audio/été 1.wav,café,s1,0,0.25,x
audio/b.wav,NA,s2,0.05,0.3,y
audio/c.wav,01,s3,,,
audio/d.wav,01,s4,0,0.3,z
"""
BODY = CLEAN.split("\n", 1)[1]
FORMS = {
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace("0.", "0,").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).encode(),
    "capitals and spaces": f" PATH , Label,LOCATION,Start (s),End (s),notes\n{BODY}".encode(),
    "DCASE": f"filename,scene_label,identifier,onset,offset,notes\n{BODY}".encode(),
    "usual names": f"File,Class,Site,Start time,End time,notes\n{BODY}".encode(),
    "title": f"Survey; spring, 2024\n,,,,,\nFile,by hand\n\n{CLEAN}".encode(),
    "empty rows and columns": CLEAN.replace("\n", ",,\n,,,,,\n\n").encode(),
    "backslashes": CLEAN.replace("audio/", ".\\audio\\").encode(),
    "other case": CLEAN.replace("audio/b.wav", "Audio/B.WAV").encode(),
    "spaces": CLEAN.replace(",", ", ").encode(),
    "quoted": CLEAN.replace("café", '"café"').encode(),
    "minutes": CLEAN.replace("0.25", "0:00.25").encode(),
    "reordered": "\n".join([CLEAN.split("\n")[0], *BODY.split("\n")[::-1]]).encode(),
    "pasted twice": (CLEAN + CLEAN).encode(),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_all(tmp_path_factory.mktemp("survey"), [*FILES, *(f"{n}.wav" for n in range(12))])


def load(folder, content, **options):
    path = folder / "list.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset(path, **options)


def numbered(header, row):
    """A list of twelve files in two classes, whose further cells are `row(n)`."""
    return f"path,label,{header}\n" + "".join(f"{n}.wav,{n // 6},{row(n)}\n" for n in range(12))


def test_a_clean_list_is_read_as_typed(folder):
    clips = load(folder, CLEAN).clips
    assert list(clips.label) == ["01", "01", "NA", "café"]
    assert list(clips.location) == ["s3", "s4", "s2", "s1"]
    assert list(clips.notes) == ["", "z", "y", "x"]
    assert list(clips.seconds) == pytest.approx([0.3, 0.3, 0.25, 0.25])
    np.testing.assert_array_equal(load_clip(clips.iloc[2]), noise(folder / FILES[1])[:, 2205:])


@pytest.mark.parametrize("form", FORMS)
def test_each_saved_form_gives_the_clean_clips(folder, form):
    pd.testing.assert_frame_equal(load(folder, FORMS[form]).clips, load(folder, CLEAN).clips)


def test_a_workbook_gives_the_clean_clips(folder):
    book = openpyxl.Workbook()
    book.active.append(["About this survey"])
    sheet = book.create_sheet("clips")
    sheet.append(["Spring"])
    for line in CLEAN.splitlines():
        cells = line.split(",")
        sheet.append([None, *(float(c) if c == "0" or "0." in c else c or None for c in cells)])
    sheet.merge_cells("C5:C6")
    book.save(folder / "list.XLSX")
    clips = load_dataset(folder / "list.XLSX").clips
    pd.testing.assert_frame_equal(clips, load(folder, CLEAN).clips)


@pytest.mark.parametrize("column", ["label", "location", "start"])
def test_a_failed_formula_is_neither_a_name_nor_a_blank(folder, column):
    clips = pd.DataFrame({"path": ["audio/b.wav", "audio/c.wav"], "label": ["a", "b"]})
    clips = clips.assign(location=["x", "y"], start="0")
    clips.loc[1, column] = "#N/A"
    clips.to_excel(folder / "list.xlsx", index=False)
    clips.to_csv(folder / "list.csv", index=False)
    for name in ("list.xlsx", "list.csv"):
        with pytest.raises(InputError, match=rf"c\.wav.*#N/A'? as its {column}, in row 3"):
            load_dataset(folder / name)


def test_absolute_paths_are_reported_as_relative(folder, tmp_path):
    data = load(tmp_path, CLEAN.replace("audio/", f"{folder}/audio/"))
    assert list(data.clip_table().path) == ["c.wav", "d.wav", "b.wav", "été 1.wav"]


def test_a_folder_that_holds_a_list_takes_its_name(tmp_path):
    write(tmp_path / "marsh/long.wav", noise(0, 2))
    (tmp_path / "marsh/Clips.CSV").write_text(
        "file,class,start,duration,seconds\nlong.wav,a,0,0.5,x\nlong.wav,b,1,0.75,y\n"
    )
    for source in (tmp_path / "marsh", tmp_path / "marsh/Clips.CSV"):
        data = load_dataset(source)
        assert (data.name, list(data.clips.end)) == ("marsh", [0.5, 1.75])
    assert list(data.clips.listed_seconds) == ["x", "y"]
    assert data.clips.recording.nunique() == 1


def test_columns_can_be_named(folder):
    text = f"file,Milieu,Parcelle,start,end,notes\n{BODY}"
    clips = load(folder, text, label_column="milieu", location_column="Parcelle").clips
    pd.testing.assert_frame_equal(clips, load(folder, CLEAN).clips)
    with pytest.raises(InputError, match=r"no column 'kind'.*'Milieu'"):
        load(folder, text, label_column="kind")


@pytest.mark.parametrize(
    ("header", "row"), [("pond", lambda n: n // 3), ("Transect", lambda n: n % 2)]
)
def test_a_column_that_may_be_the_site_is_asked_about(folder, header, row):
    text = numbered(header, row)
    with pytest.raises(InputError, match=f"'{header}' groups the files.*location_column"):
        load(folder, text)
    assert load(folder, text, location_column=header).clips.location.notna().all()
    assert load(folder, text, location_column="none").clips.location.isna().all()


def test_other_columns_are_carried_without_a_question(folder):
    text = numbered("id,weather,code,year,Start time", lambda n: f"{n},{n % 2},c{n // 6},24,06:30")
    clips = load(folder, text).clips
    assert list(clips.columns[8:13]) == ["id", "weather", "code", "year", "Start time"]
    assert (clips.start == 0).all()


def test_recording_numbers_that_restart_at_each_site_stay_apart(folder):
    clips = load(folder, numbered("site,recording", lambda n: f"s{n // 3},{n % 3 // 2}")).clips
    assert clips.recording.nunique() == 8


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["0", "2.0", ""], [0, 2, -1]),
        (["Fold 1", "fold_2", "-1"], [1, 2, -1]),
        (["B", "A", "NA"], [2, 1, -1]),
        (["Train", "val", "test"], [-1, -1, 1]),
    ],
)
def test_folds_as_people_write_them(folder, names, numbers):
    clips = load(folder, numbered("fold", lambda n: names[n % 3])).clips
    assert list(clips.fold.fillna(-1)[:3]) == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (BODY, "no header"),
        (b"\x81\x8d\xff\x00\x90", "not a clip list"),
        ("path,label\n", "lists no clips"),
        ("path,kind\n0.wav,a\n", "`label_column`"),
        ("path,class,habitat\n0.wav,a,b\n", "could each be the label"),
        ("path,label\n0.wav,cafe, bar\n", "Row 2 .* more cells"),
        ("path,label,label\n0.wav,a,b\n", "two columns"),
        (CLEAN.replace("b.wav", "e.wav"), "audio/e.wav is missing"),
        (CLEAN.replace("audio/b.wav", "C:\\me\\b.wav"), "C:/me/b.wav is missing"),
        (CLEAN.replace("audio/b.wav", ""), "no path. Fill in row 3"),
        (CLEAN.replace("NA", ""), "b.wav has no label, in row 3"),
        (CLEAN.replace("NA", "Café"), "'Café', 'café' differ only in case"),
        (CLEAN.replace("s2", "S1"), "'S1', 's1' differ only in case"),
        (CLEAN.replace("0.05", "soon"), "'soon' as its start, in row 3"),
        (CLEAN.replace("0.25", '"1,250"'), "'1,250' as its end"),
        (CLEAN.replace("0.05", "0.3"), "does not end after it starts"),
        (CLEAN.replace("0.25", "25"), "runs past its end"),
        (CLEAN + "audio/c.wav,NA,s3,,,\n", "c.wav is listed more than once"),
        (CLEAN.replace("start", "start_ms"), "unclear what 'start_ms'"),
        (numbered("start time,end time", lambda n: "6:30,6:40"), "unclear what 'start time'"),
        (numbered("location,site", lambda n: f"{n},{n // 3}"), "could each be the location"),
    ],
    ids=lambda value: value[-20:],
)
def test_each_problem_names_its_cause(folder, text, message):
    with pytest.raises(InputError, match=message):
        load(folder, text)
