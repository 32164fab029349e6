"""Each layout of one small study gives the same samples, variables and values."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anchornet as an
from anchornet_plugins.formats import text as text_formats

IDS = ["S1", "S2", "S3", "S4"]
VALUES = [[1.5, 5.5], [2.5, np.nan], [3.5, 7.5], [4.5, 8.5]]
ROWS = "S1,1.5,5.5\nS2,2.5,\nS3,3.5,7.5\nS4,4.5,8.5\n"
HEADER, A, B = "S1,S2,S3,S4", "1.5,2.5,3.5,4.5", "5.5,,7.5,8.5"
LONG = [
    (s, n, v) for s, row in zip(IDS, VALUES, strict=True) for n, v in zip("ab", row, strict=True)
]
OLINK_ROWS = "".join(f"{s},OID{n},{n},{v},3,SAMPLE,assay\n" for s, n, v in LONG)

LAYOUTS = {
    "units": f"ID,a,b\n,mg/dL,years\n{ROWS}",
    "labelled units": f"ID,a,b\nUnit,ng per day,steps\n{ROWS}",
    "hash header": f"# Exported today\n# ID,a,b\n{ROWS}",
    "two headers": f",lipids,lipids\n,a,b\nID,,\n{ROWS}",
    "merged headers": f"Sample,lipids,\nID,a,b\n{ROWS}",
    "two headers and units": f",lipids,lipids\nID,a,b\n,mg/L,%\n{ROWS}",
    "distinct groups": f",lipids,sugars\n,a,b\nID,,\n{ROWS}",
    "unnamed matrix": f",chrom,start,{HEADER}\na,1,5,{A}\nb,2,7,{B}\n",
    "long": "sample,analyte,unit,value\n" + "".join(f"{s},{n},{n}/L,{v}\n" for s, n, v in LONG),
    "annotated matrix": f"gene_id,symbol,chr,gc,length,{HEADER}\na,A1,1,4,9,{A}\nb,B1,X,5,8,{B}\n",
    "trailing annotation": f"probe_id,{HEADER},remark\na,{A},first\nb,{B},second\n",
    "cbioportal": f"#Patient,A,B\n#Code,A,B\n#STRING,NUMBER,NUMBER\n#1,1,1\nPATIENT_ID,a,b\n{ROWS}",
    "gct": f"#1.2\n2,4\nName,Description,{HEADER}\na,A1,{A}\nb,B1,{B}\n",
    "gct 1.3": f"#1.3\n2,4,2,1\nid,x,symbol,{HEADER}\nkit,na,na,k,k,k,k\na,1,A1,{A}\nb,2,B1,{B}\n",
    "geo": f'!Series_title,"t"\n!series_matrix_table_begin\nID_REF,{HEADER}\na,{A}\n'
    "b,5.5,null,7.5,8.5\n!series_matrix_table_end\n",
    "featurecounts": "# Program:featureCounts\nGeneid,Chr,Start,End,Strand,Length,"
    + ",".join(f"out/{name}.Aligned.sortedByCoord.out.bam" for name in IDS)
    + f"\na,1,5,9,+,4,{A}\nb,2,5,9,-,4,{B}\n",
    "htseq": f"gene,{HEADER}\na,{A}\nb,{B}\n__no_feature,1,1,2,2\n__ambiguous,0,0,0,0\n",
    "bed": f"#chr,start,end,phenotype_id,{HEADER}\n1,5,6,a,{A}\n1,7,8,b,{B}\n",
    "qtltools": f"#Chr,start,end,pid,gid,strand,{HEADER}\n1,5,6,a,g,+,{A}\n1,7,8,b,h,-,{B}\n",
    "maxquant": "Protein IDs,Gene names,Intensity,Intensity S1,"
    + ",".join(f"LFQ intensity {name}" for name in IDS)
    + f",Reverse\na,A1 /// A2,9,9,{A},\nb,B1,9,9,5.5,0,7.5,8.5,\n"
    + f"c,C1,9,9,{A},+\nCON__d,,9,9,{A},\n",
    "nightingale": "Sample id,a,b\n" + ROWS.replace(",\n", ",TAG\n"),
    "nightingale report": f"Sample id,a,b\nUnit,g/l,g/l\nSuccess %,1,0.75\nGroup,X,\n{ROWS}",
    "olink long": f"SampleID,OlinkID,Assay,NPX,LOD,SampleType,AssayType\n{OLINK_ROWS}"
    "C,OIDa,a,1,3,PLATE_CONTROL,assay\nS1,OIDc,c,1,3,SAMPLE,ext_ctrl\n",
    "olink wide": "NPX data,,,\nPanel,P,P,P\nAssay,a,b,Inc Ctrl 1\nOlinkID,O1,O2,O3\n"
    + ROWS.replace("\n", ",1\n")
    + "NEG_CTRL_1,0,0,0\nLOD,3,3,3\nMissing Data freq.,5%,0%,0%\n",
}
ADAT = """^HEADER\n!Version,1.2\n^TABLE_BEGIN\n,,SeqId,a,b,c\n,,Target,A1,B1,C1
,,Type,Protein,Protein,Spuriomer\nSampleId,SampleType,,,,\n9,Buffer,,1,1,1\n9,QC,,1,1,1
""" + "".join(f"{row.replace(',', ',Sample,,', 1)},1\n" for row in ROWS.split())


def read_text(tmp_path, text, name="t.txt", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return an.read(tmp_path / name, **options)


def assert_study(data):
    assert data.names == ("a", "b")
    assert data.to_pandas().index.tolist() == IDS
    np.testing.assert_array_equal(data.values, VALUES)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_the_study(tmp_path, layout):
    text = LAYOUTS[layout]
    assert_study(read_text(tmp_path, text))
    assert_study(read_text(tmp_path, text.replace("\n", ",\r\n")))
    assert_study(read_text(tmp_path, gzip.compress(text.replace(",", "\t").encode("utf-16"))))
    assert_study(read_text(tmp_path, text.replace(",", ";").replace(".5", ",5")))


@pytest.mark.parametrize("layout", ["annotated matrix", "trailing annotation", "htseq", "maxquant"])
def test_streaming_gives_the_study(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(text_formats, "WIDE_BYTES", 0)
    assert_study(read_text(tmp_path, LAYOUTS[layout]))


@pytest.mark.parametrize("layout", ["units", "two headers", "long", "olink long", "olink wide"])
def test_layout_in_a_workbook_after_a_dictionary(tmp_path, layout):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Column", "Meaning"])
    book.active.append(["a", "The first assay"])
    sheet = book.create_sheet("Results")
    for line in LAYOUTS[layout].splitlines():
        sheet.append([float(c) if c.endswith(".5") else c for c in line.split(",")])
    book.save(tmp_path / "t.xlsx")
    assert_study(an.read(tmp_path / "t.xlsx"))


def test_dictionary_sheet_is_recognised_by_its_content(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as writer:
        key = pd.DataFrame({"field": ["ID", "a", "b"], "meaning": ["Code", "First", "Second"]})
        key.to_excel(writer, sheet_name="Sheet1", index=False)
        pd.DataFrame(VALUES, pd.Index(IDS, name="ID"), ["a", "b"]).to_excel(writer, sheet_name="S2")
    assert_study(an.read(tmp_path / "t.xlsx"))
    assert_study(an.read(tmp_path / "t.xlsx", data_format="xls"))


def test_dictionary_selects_the_sheet_that_it_describes(tmp_path):
    key = pd.DataFrame({"field": ["a", "b"], "name": ["First", "Second"]})
    samples = pd.DataFrame({"ID": IDS, "age": range(40, 40 + len(IDS))})
    values = pd.DataFrame(VALUES, pd.Index(IDS, name="ID"), ["a", "b"])
    for name, titles in ("one.xlsx", ["Peak Area"]), ("two.xlsx", ["Peak Area", "Log Area"]):
        with pd.ExcelWriter(tmp_path / name) as writer:
            key.to_excel(writer, sheet_name="Chemicals", index=False)
            samples.to_excel(writer, sheet_name="Samples", index=False)
            for title in titles:
                values.to_excel(writer, sheet_name=title)
    assert_study(an.read(tmp_path / "one.xlsx"))
    with pytest.raises(an.AnchornetError, match=r"Peak Area, Log Area.*'xlsx:sheet=Peak Area'"):
        an.read(tmp_path / "two.xlsx")
    assert_study(an.read(tmp_path / "two.xlsx", data_format="xlsx:sheet=Peak Area"))


def test_adat_drops_controls(tmp_path):
    assert_study(read_text(tmp_path, ADAT.replace(",", "\t")))


@pytest.mark.parametrize("layout", ["annotated matrix", "gct", "gct 1.3", "maxquant", "adat"])
def test_gene_names_are_labels(tmp_path, layout):
    data = read_text(tmp_path, (LAYOUTS | {"adat": ADAT})[layout].replace(",", "\t"))
    assert [variable.label for variable in data.variables] == ["A1", "B1"]


@pytest.mark.parametrize("layout", ["gct", "geo"])
def test_truncated_matrix_raises_error(tmp_path, layout):
    with pytest.raises(an.AnchornetError, match="truncated"):
        read_text(tmp_path, "\n".join(LAYOUTS[layout].splitlines()[:-1]))


def test_sample_classes_and_characteristics_are_variables(tmp_path):
    geo = LAYOUTS["geo"].replace("\n", "\n!Sample_characteristics_ch1,k: u,k: u,k: v,k: v\n", 1)
    for text in geo, f"Sample,{HEADER}\nk,u1,u1,v1,v1\na,{A}\nb,{B}\n":
        data = read_text(tmp_path, text)
        assert data.values[:, 0].tolist() == [0, 0, 1, 1]
        assert_study(data.select(["a", "b"]))


def test_geo_keeps_every_value_of_a_repeated_key(tmp_path):
    lines = [
        "!Sample_characteristics_ch1,k: u,k: u,k: v,k: v",
        "!Sample_characteristics_ch1,k: w,k: w,k: v,",
        "!Sample_characteristics_ch2,k: x,k: y,k: x,k: y",
    ]
    text = LAYOUTS["geo"].replace("\n", "\n".join(["", *lines, ""]), 1)
    frame = read_text(tmp_path, text).to_pandas()
    assert frame["k"].tolist() == ["u; w", "u; w", "v", "v"]
    assert frame["k_ch2"].tolist() == ["x", "y", "x", "y"]


@pytest.mark.parametrize("number_format", ["%.18e", "%.2f"])
def test_savetxt_keeps_integer_ids(tmp_path, number_format):
    np.savetxt(tmp_path / "t.txt", [[501, 1.5], [502, 2.5]], number_format, header="ID a")
    assert an.read(tmp_path / "t.txt").to_pandas()["a"].to_dict() == {"501": 1.5, "502": 2.5}


@pytest.mark.parametrize("wide_bytes", [0, 10**6])
def test_counts_are_never_codes_or_categories(tmp_path, monkeypatch, wide_bytes):
    monkeypatch.setattr(text_formats, "WIDE_BYTES", wide_bytes)
    counts = [[0, 1] * 10, [*range(19), 999]]
    header = ",".join(f"S{index}" for index in range(20))
    rows = [f"g{index},{','.join(map(str, row))}" for index, row in enumerate(counts)]
    data = read_text(tmp_path, "\n".join([f"gene_id,{header}", *rows]))
    assert all(variable.continuous for variable in data.variables)
    assert data.values.T.tolist() == counts


def test_matrix_is_oriented_by_another_matrix(tmp_path):
    (tmp_path / "first.txt").write_text(f"id,{HEADER}\na,{A}\n")
    (tmp_path / "second.txt").write_text(f"geneid,{HEADER}\nb,{B}\n")
    assert_study(an.read(tmp_path / "first.txt", tmp_path / "second.txt"))


@given(st.permutations(LONG))
def test_pivot_is_independent_of_row_order(rows):
    frame = pd.DataFrame(rows, columns=["ID", "variable", "value"])
    np.testing.assert_array_equal(an.as_dataset(frame).to_pandas().loc[IDS, ["a", "b"]], VALUES)


def test_long_table_with_visits_needs_where(tmp_path):
    rows = [f"{s},{visit},{n},{v * visit}\n" for s, n, v in LONG for visit in (1, 2)]
    text = "".join(["ID,visit,assay,result\n", *rows])
    with pytest.raises(an.AnchornetError, match=r"more than one row.*where"):
        read_text(tmp_path, text)
    assert_study(read_text(tmp_path, text, where="visit=1"))


def test_long_table_with_several_values_needs_a_choice(tmp_path):
    text = "ID,assay,raw,adjusted\n" + "".join(f"{s},{n},{v * 2},{v}\n" for s, n, v in LONG)
    with pytest.raises(an.AnchornetError, match="long:value=raw"):
        read_text(tmp_path, text)
    assert_study(read_text(tmp_path, text, data_format="long:value=adjusted"))


def test_repeated_site_id_does_not_make_a_table_long(tmp_path):
    rows = [f"k{index % 2},{'uv'[index % 3 > 0]},{index}.5\n" for index in range(8)]
    assert len(read_text(tmp_path, "".join(["site_id,phenotype,cell_count\n", *rows]))) == 8


def test_repeated_visits_raise_error(tmp_path):
    text = "subject,visit,sbp\n" + "".join(f"{s},{v},12{v}.5\n" for s in IDS for v in (1, 2))
    with pytest.raises(an.AnchornetError, match="not independent"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, where="visit=2").to_pandas().index.tolist() == IDS
    assert read_text(tmp_path, text, annotations="subject").family_column == "subject"


COHORT = "ID,age (y),site,day\nS1,39,Leeds,2020-01-05\nS2,40,York,2021-03-01\nS3,NA,New York,\n"


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("age (y)>=40", ["S2"]),
        ("age (y) != 40", ["S1"]),
        ("age (y)=NA", ["S3"]),
        ("site=leeds,New York", ["S1", "S3"]),
        ("site != 'York' and `age (y)` < 50", ["S1"]),
        (["day>2020-06-01", "b<7"], ["S2"]),
        ("b>1", ["S1", "S2", "S4"]),
    ],
)
def test_where_selects_joined_samples(tmp_path, where, expected):
    (tmp_path / "a.csv").write_text(COHORT)
    (tmp_path / "b.csv").write_text("ID,b\nS4,4.5\nS3,0.5\nS2,2.5\nS1,1.5\n")
    data = an.read(tmp_path / "a.csv", tmp_path / "b.csv", where=where).to_pandas()
    assert data.index.tolist() == expected
    assert data["b"].tolist() == [{"S1": 1.5, "S2": 2.5, "S3": 0.5, "S4": 4.5}[s] for s in expected]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("sites=York", "did you mean 'site'"),
        ("site=Yrok", "did you mean 'York'"),
        ("site>3", "needs numbers"),
        ("age (y)>90", "no row is left"),
        ("site", "expected a column"),
        ("site=York or site=Leeds", "expected a column"),
    ],
)
def test_invalid_where_raises_error(tmp_path, where, message):
    with pytest.raises(an.AnchornetError, match=message):
        read_text(tmp_path, COHORT, where=where)


def test_combined_plink_ids_are_joined(tmp_path):
    (tmp_path / "a.csv").write_text("ID,a\nf_1,1.5\ng_1,2.5\n")
    (tmp_path / "b.csv").write_text("FID,IID,b\ng,1,2.25\nf,1,1.25\n")
    data = an.read(tmp_path / "a.csv", tmp_path / "b.csv")
    assert data.values.tolist() == [[1.5, 1.25], [2.5, 2.25]]
