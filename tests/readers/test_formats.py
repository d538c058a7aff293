"""Files as pipelines write them give the measurements, and nothing else."""

import gzip
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from tables import GENES, PATIENTS, as_frame, assay_of, assert_holds, clinical_of, measurements, written

from omicsworth.errors import InputError
from omicsworth.readers import limits
from omicsworth.readers.roster import Roster, Sample

TRUTH = measurements()
OUTCOME = np.arange(12) % 2


def in_columns(*templates, corner="gene"):
    """The truth under the first template, and other numbers under the rest."""
    blocks = [(TRUTH.T + shift).rename(columns=template.format) for shift, template in enumerate(templates)]
    return pd.concat(blocks, axis=1).sample(frac=1, axis=1, random_state=0).rename_axis(corner)


def long_form():
    return TRUTH.rename_axis(index="sample", columns="analyte").stack().rename("amount").reset_index()


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_plink_s_pedigree_and_phenotype_are_no_variants(tmp_path, rng, separator):
    calls = pd.DataFrame(rng.integers(0, 3, (12, 4)), range(1, 13), [f"rs{number}_A" for number in range(4)])
    front = {"FID": range(12, 0, -1), "IID": calls.index, "PAT": 0, "MAT": 0, "SEX": 1, "PHENOTYPE": OUTCOME + 1}
    text = pd.DataFrame(front, calls.index).join(calls).to_csv(sep=separator, index=False)
    patients = sorted(map(str, calls.index))
    assay = assay_of(written(tmp_path, text), patients, kind="genotype")
    assert_holds(assay, calls.rename(index=str).loc[patients])
    assert set(assay.notes["annotations"]) == {"FID", "PAT", "MAT", "SEX", "PHENOTYPE"}


def test_gct_metadata_is_told_by_the_counts_on_line_2(tmp_path):
    metadata = pd.DataFrame([OUTCOME, OUTCOME + 50], ["benefit", "weight"], PATIENTS)
    table = pd.concat([metadata, TRUTH.T]).rename_axis("id")
    table.insert(0, "spectra", 3)
    text = "#1.3\n6\t12\t1\t2\n" + table.to_csv(sep="\t")
    assay = assay_of(written(tmp_path, text))
    assert_holds(assay, TRUTH)
    assert assay.notes == {"annotations": ("spectra",), "sample metadata": ("benefit", "weight")}
    with pytest.raises(InputError, match="5 rows of values, but line 2 says 6"):
        assay_of(written(tmp_path, text.rsplit("\n", 2)[0]))


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "name", ["__no_feature", "N_multimapping", "REV__Q1", "CON__P02768", "contam_sp|P1", "ERCC-00002", "Batch", "Class"]
)
def test_bookkeeping_is_noted_and_is_no_feature_unless_asked_for(tmp_path, name, turned):
    table = TRUTH.assign(**{name: OUTCOME})
    path = written(tmp_path, table.T if turned else table)
    assay = assay_of(path)
    assert_holds(assay, TRUTH)
    assert list(assay.notes.values()) == [(name,)]
    assert assay_of(path, columns=[name, "GENE*"]).features == tuple(sorted([name, *GENES]))


def test_maxquant_gives_lfq_without_zeros_or_flagged_proteins(tmp_path):
    table = in_columns("LFQ intensity {}", "Intensity {}", "iBAQ {}", corner="Protein IDs")
    table.loc["GENEA", "LFQ intensity P03"] = 0
    table = table.assign(Reverse=["", "+", "", "", "", ""], **{"Potential contaminant": ["", "", "+", "", "", ""]})
    expected = TRUTH.drop(columns=["GENEB", "GENEC"])
    expected.loc["P03", "GENEA"] = np.nan
    assert_holds(assay_of(written(tmp_path, table), kind="protein"), expected)
    through_r = table.rename(columns=lambda name: name.replace(" ", ".")).rename_axis("Protein.IDs")
    assert_holds(assay_of(written(tmp_path, through_r), kind="protein"), expected)
    assert_holds(assay_of(written(tmp_path, table), samples="iBAQ {id}"), TRUTH[expected.columns] + 2)


def test_somascan_gives_its_aptamers_whatever_else_describes_the_samples(tmp_path):
    aptamers = TRUTH.set_axis([f"seq.1000{number}.28" for number in range(6)], axis=1)
    front = pd.DataFrame({"SlideId": 2584, "Responded": OUTCOME, "SampleId": PATIENTS}, PATIENTS)
    assert_holds(assay_of(written(tmp_path, front.join(aptamers).to_csv(index=False))), aptamers)
    ids = [f"1000{number}-28" for number in range(6)]
    rows = [["", "", "", "SeqId", *ids], ["", "", "", "Type", *["Protein"] * 5, "Spuriomer"], [*front.columns]]
    rows += [[*map(str, front.loc[patient]), "", *map(str, TRUTH.loc[patient])] for patient in PATIENTS]
    text = "!Checksum\t0\n^HEADER\n^TABLE_BEGIN\n" + "\n".join(map("\t".join, rows))
    assert_holds(assay_of(written(tmp_path, text)), TRUTH.set_axis(ids, axis=1).iloc[:, :5])


@pytest.mark.parametrize(
    "template", ["{}.sorted.bam", "/data/run_2/{0}/{0}.bam", "D:\\raw\\2024_{}.d", "profiled_{}", "Sample {} (TPM)"]
)
@pytest.mark.parametrize("patients", [PATIENTS, list("123456789"), [f"AB-{number}_x" for number in range(1, 10)]])
@pytest.mark.parametrize("turned", [False, True])
def test_the_one_template_that_fits_is_inferred(tmp_path, template, patients, turned):
    truth = measurements(patients=patients)
    table = truth.rename(index=template.format)
    assert_holds(assay_of(written(tmp_path, table.T if turned else table), patients), truth)


def test_labels_may_differ_in_more_than_the_id(tmp_path):
    labels = [f"{patient}_S{number}_L001.bam" for number, patient in enumerate(PATIENTS)]
    assert_holds(assay_of(written(tmp_path, TRUTH.set_axis(labels).T)), TRUTH)


@pytest.mark.parametrize("templates", [("{}_tpm", "{}_length"), ("{}_pre", "{}_post"), ("{}_T1", "{}_T2")])
def test_two_measures_are_listed_and_none_is_guessed(tmp_path, templates):
    path = written(tmp_path, in_columns(*templates))
    first, second = (template.format("{id}") for template in templates)
    with pytest.raises(InputError, match="2 measures") as raised:
        assay_of(path)
    assert first in str(raised.value) and second in str(raised.value)
    assert_holds(assay_of(path, samples=first), TRUTH)
    with pytest.raises(InputError, match="both belong to"):
        assay_of(path, samples="{id}_*")


@pytest.mark.parametrize("endings", [("_tumour", "_normal"), ("_T1", "_T2")])
def test_endings_that_split_the_patients_are_not_merged(tmp_path, endings):
    labels = [patient + endings[half] for patient, half in zip(PATIENTS, OUTCOME, strict=True)]
    with pytest.raises(InputError, match="2 measures or endings"):
        assay_of(written(tmp_path, TRUTH.set_axis(labels).T))


def test_a_header_may_begin_as_a_comment_does(tmp_path):
    assert_holds(assay_of(written(tmp_path, in_columns("{}_Abundance-RPKs", corner="# Gene Family"))), TRUTH)


def test_detection_p_values_are_never_the_measure(tmp_path):
    assert_holds(assay_of(written(tmp_path, in_columns("{} beta", "{} Detection Pval"))), TRUTH)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("ids_on_top", [False, True])
def test_a_header_of_two_rows_is_joined(tmp_path, merged, ids_on_top):
    table = pd.concat({"tpm": TRUTH.T, "count": TRUTH.T + 1}, axis=1)
    table = table.swaplevel(axis=1).sort_index(axis=1) if ids_on_top else table
    upper, lower, rest = table.to_csv(sep="\t").split("\n", 2)
    if merged:
        upper = "\t".join(pd.Series(upper.split("\t")).mask(pd.Series(upper.split("\t")).duplicated(), ""))
    path = written(tmp_path, f"{upper}\ngene{lower}\n{rest}")
    with pytest.raises(InputError, match="2 measures"):
        assay_of(path)
    assert_holds(assay_of(path, samples="{id} tpm" if ids_on_top else "tpm {id}"), TRUTH)


def test_two_columns_of_ids_that_differ_need_the_user_s_word(tmp_path):
    table = TRUTH.reset_index(names="donor").assign(recipient=np.roll(PATIENTS, 1))
    path = written(tmp_path, table.to_csv(index=False))
    with pytest.raises(InputError, match='both "donor" and "recipient" could hold the ids'):
        assay_of(path)
    assert_holds(assay_of(path, id="donor"), TRUTH)
    assert_holds(assay_of(written(tmp_path, table.assign(recipient=PATIENTS).to_csv(index=False))), TRUTH)


def test_a_running_number_is_not_taken_for_numbered_patients(tmp_path):
    patients = sorted(map(str, range(1, 13)))
    table = measurements(patients=patients).reset_index(names="code")
    table.insert(0, "No", range(1, 13))
    path = written(tmp_path, table.to_csv(index=False))
    with pytest.raises(InputError, match="could hold the ids"):
        assay_of(path, patients)
    assert_holds(assay_of(path, patients, id="code"), measurements(patients=patients))


def test_a_sample_s_id_goes_before_its_patient_s(tmp_path):
    samples = {"a": Sample("P01", "primary"), "b": Sample("P01", "normal"), "c": Sample("P02", "primary")}
    path = written(tmp_path, "PATIENT_ID,SAMPLE_ID,g\nP01,b,1\nP01,a,2\nP02,c,3\n")
    assert as_frame(assay_of(path, Roster(PATIENTS, samples, ["primary"])))["g"].to_dict() == {"P01": 2, "P02": 3}


def test_an_assay_s_own_id_column_is_inferred_unless_two_fit(tmp_path):
    tubes = [f"T{number}" for number in range(12)]
    path = written(tmp_path, TRUTH.set_axis(tubes).T)
    clinical = pd.DataFrame({"TUBE": tubes}, pd.Index(PATIENTS, name="PATIENT_ID"))
    assert_holds(assay_of(path, clinical_of(written(tmp_path, clinical, "c.tsv")).roster()), TRUTH)
    roster = clinical_of(written(tmp_path, clinical.assign(OTHER=tubes[::-1]), "c.tsv")).roster()
    with pytest.raises(InputError, match=r'"TUBE", "OTHER"\. Name one with .* `sample_id`'):
        assay_of(path, roster)
    assert_holds(assay_of(path, roster, sample_id="TUBE"), TRUTH)


@pytest.mark.parametrize("seed", range(6))
def test_a_long_table_in_any_order_gives_the_matrix(tmp_path, seed):
    table = long_form().assign(plate=lambda rows: rows["sample"].str[-1].astype(int)).sample(frac=1, random_state=seed)
    table = table.sample(frac=1, axis=1, random_state=seed)
    assert_holds(assay_of(written(tmp_path, table.to_csv(index=False))), TRUTH)


def test_a_long_table_with_two_measures_or_two_values_stops(tmp_path):
    path = written(tmp_path, long_form().assign(raw=np.arange(72) + 0.5).to_csv(index=False))
    with pytest.raises(InputError, match='"amount", "raw" could hold the values'):
        assay_of(path)
    assert_holds(assay_of(path, value="amount"), TRUTH)
    path = written(tmp_path, long_form().to_csv(index=False) + "P01,GENEA,0.125\n")
    with pytest.raises(InputError, match='"P01" has two values for "GENEA"'):
        assay_of(path, feature="analyte")


def test_olink_keeps_panels_apart_and_drops_controls(tmp_path):
    table = long_form().set_axis(["SampleID", "OlinkID", "NPX"], axis=1)
    table["Assay"] = table["OlinkID"].replace({"GENEA": "IL6", "GENEB": "IL6"})
    table["AssayType"] = np.where(table["OlinkID"] == "GENEF", "ext_ctrl", "assay")
    controls = pd.concat([table.iloc[:6].assign(SampleID="PC", NPX=number) for number in (1, 2)])
    assay = assay_of(written(tmp_path, pd.concat([controls, table]).assign(LOD=0.5).to_csv(index=False)))
    assert_holds(assay, TRUTH.drop(columns="GENEF").rename(columns={"GENEA": "IL6|GENEA", "GENEB": "IL6|GENEB"}))
    assert list(assay.set_aside) == ["PC"]


def test_a_file_per_sample_in_folders_or_an_archive(tmp_path):
    for patient, values in TRUTH.iterrows():
        quant = pd.DataFrame({"Length": 9, "EffectiveLength": 8, "TPM": values, "NumReads": values + 1})
        written(tmp_path, quant.rename_axis("Name"), f"salmon/{patient}/quant.sf")
        written(tmp_path, values.to_csv(sep="\t", header=False) + "__ambiguous\t7\n", f"htseq/{patient}.counts")
    assert_holds(assay_of(tmp_path / "salmon"), TRUTH)
    assert_holds(assay_of(tmp_path / "salmon", value="NumReads"), TRUTH + 1)
    assert_holds(assay_of(tmp_path / "htseq"), TRUTH)
    shutil.make_archive(tmp_path / "raw", "gztar", tmp_path, "htseq")
    assert_holds(assay_of(tmp_path / "raw.tar.gz", samples="htseq/{id}.counts"), TRUTH)
    for patient in PATIENTS:
        written(tmp_path, "done", f"salmon/{patient}/log.txt")
    with pytest.raises(InputError, match=r"\{id\}/quant.sf"):
        assay_of(tmp_path / "salmon")
    assert_holds(assay_of(tmp_path / "salmon", samples="{id}/quant.sf"), TRUTH)


def test_taxa_that_are_blank_or_not_listed_are_zero(tmp_path):
    header = "#mpa_v30\n#SampleID\tMetaphlan\n#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
    written(tmp_path, header + "s__a\t1\t60.5\t\ns__b\t2\t39.5\t\n", "gut/P01_profile.txt")
    written(tmp_path, header + "s__a\t1\t100.0\n", "gut/P02_profile.txt")
    expected = pd.DataFrame({"s__a": [60.5, 100], "s__b": [39.5, 0]}, PATIENTS[:2])
    assert_holds(assay_of(tmp_path / "gut", kind="microbiome"), expected)
    assert_holds(assay_of(written(tmp_path, expected.replace(0, np.nan)), kind="microbiome"), expected)


def series_matrix(with_values=True):
    def line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n"

    accessions = [f"GSM{number}" for number in range(100, 112)]
    text = '!Series_title\t"A, b; c"\n' + line("!Sample_title", [f"Tumour of {patient}" for patient in PATIENTS])
    text += line("!Sample_geo_accession", accessions)
    text += line("!Sample_characteristics_ch1", ["grade: 3", *["age: 50.5"] * 11])
    text += line("!Sample_characteristics_ch1", ["", *["grade: 1"] * 11])
    text += "!series_matrix_table_begin\n" + line('"ID_REF"', accessions)
    return text + TRUTH.T.to_csv(sep="\t", header=False) * with_values + "!series_matrix_table_end\n"


def test_a_geo_series_is_an_assay_and_a_clinical_table(tmp_path):
    assert_holds(assay_of(written(tmp_path, series_matrix())), TRUTH)
    for with_values in (True, False):
        table = clinical_of(written(tmp_path, series_matrix(with_values)))
        assert table.patients[0] == "GSM100"
        assert table.column("grade").values() == ["3", *["1"] * 11]
        assert table.column("age").values() == ["", *["50.5"] * 11]


VCF = """##fileformat=VCFv4.2
##INFO=<ID=AF,Description="a, b">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tP01\tP02\tP03
1\t5\trs1\tA\tG\t.\tPASS\t.\tGT:AD\t0/0:9,0\t0|1:4,5\t1/1:0,9
1\t6\t.\tA\tG,T\t.\t.\t.\tGT\t1/2\t./.\t0/0
1\t7\trs3\tA\tG\t.\tLowQual\t.\tGT\t1/1\t0/0\t0/0
"""


def test_a_vcf_gives_allele_counts_or_carriers(tmp_path):
    counts = pd.DataFrame({"rs1": [0, 1, 2], "1:6:A:G,T": [2, np.nan, 0]}, PATIENTS[:3])
    assert_holds(assay_of(written(tmp_path, VCF), kind="genotype"), counts)
    assert_holds(assay_of(written(tmp_path, VCF), kind="mutation"), counts.clip(upper=1))
    with pytest.raises(InputError, match="must begin with GT"):
        assay_of(written(tmp_path, VCF.replace("GT:AD", "DP:GT")), kind="genotype")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Missense_Mutation", "", "Silent", "p.V600E"], [1, 0, 0, 1]),
        (["1", "", "", "1"], [1, 0, 0, 1]),
        (["R175H", "NA", "NA", "Silent;Nonsense_Mutation"], [1, 0, 0, 1]),
        (["MUT", "", "WT", "not sequenced"], [1, np.nan, 0, np.nan]),
        (["1", "", "0", "NA"], [1, np.nan, 0, np.nan]),
        (["positive", "Negative", "No mutation", "NS"], [1, 0, 0, np.nan]),
        (["stop_gained", "", "NA", "synonymous_variant"], [1, 0, np.nan, 0]),
    ],
)
def test_a_mutation_table_s_words_and_blanks(tmp_path, cells, expected):
    path = written(tmp_path, pd.DataFrame([cells], ["TP53"], PATIENTS[:4]))
    assert_holds(assay_of(path, kind="mutation"), pd.DataFrame({"TP53": expected}, PATIENTS[:4]))


def test_an_unknown_word_is_no_mutation(tmp_path):
    path = written(tmp_path, "gene\tP01\tP02\tP03\nTP53\tWT\tequivocal\tR175H\n")
    with pytest.raises(InputError, match='"equivocal" is neither a variant nor wild type'):
        assay_of(path, kind="mutation")
    assert as_frame(assay_of(path, kind="mutation", missing="equivocal"))["TP53"].isna().tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("code", [-999, 9999, -9])
def test_a_plain_code_stops_until_it_is_declared(tmp_path, code):
    gaps = np.eye(12, 6, dtype=bool)
    path = written(tmp_path, TRUTH.mask(gaps, code))
    with pytest.raises(InputError, match=rf"6 cells hold \[{code}\].*`missing: \[{code}\]`"):
        assay_of(path)
    assert_holds(assay_of(path, missing=code), TRUTH.mask(gaps))
    assert_holds(assay_of(path, missing=[]), TRUTH.mask(gaps, code))


def test_an_assay_in_which_nothing_varies_is_refused(tmp_path):
    with pytest.raises(InputError, match="no feature differs between its 12 samples"):
        assay_of(written(tmp_path, (TRUTH * 0 + np.arange(6)).mask(np.eye(12, 6, dtype=bool))))


def test_minus_infinity_is_kept_and_is_not_missing(tmp_path):
    assay = assay_of(written(tmp_path, "id\ta\tb\nP01\t-Inf\t1\nP02\tInf\t2\n"))
    assert_holds(assay, pd.DataFrame({"a": [-np.inf, np.nan], "b": [1, 2]}, PATIENTS[:2]))
    assert assay.index().missing_shares.tolist() == [0, 0.5]


def test_a_gene_off_a_sample_s_panel_is_missing(tmp_path):
    variants = [("TP53", "P01"), ("TP53", "P03"), ("ATM", "P03"), ("KRAS", "P04")]
    maf = "".join(f"{gene}\t{sample}\tMissense_Mutation\n" for gene, sample in variants)
    files = {
        "meta_mutations.txt": "stable_id: mutations\ndata_filename: m.txt",
        "m.txt": "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\n" + maf,
        "case_lists/cases_sequenced.txt": "case_list_ids: P01\tP02\tP03\tP04",
        "meta_panels.txt": "genetic_alteration_type: GENE_PANEL_MATRIX\ndata_filename: p.txt",
        "p.txt": "SAMPLE_ID\tmutations\nP01\tSMALL\nP02\tSMALL\nP03\tWXS\nP04\tNA\n",
    }
    for name, text in files.items():
        written(tmp_path / "study", text, name)
    gap = np.nan
    expected = pd.DataFrame({"TP53": [1, 0, 1, 0], "ATM": [gap, gap, 1, 0], "KRAS": [gap, gap, 0, 1]}, PATIENTS[:4])
    assert_holds(assay_of(tmp_path / "study", kind="mutation", profile="mutations"), expected)
    written(tmp_path / "study", "stable_id: SMALL\ngene_list: TP53\tKRAS", "data_gene_panel_small.txt")
    shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "study")
    for path in (tmp_path / "study", tmp_path / "packed.tar.gz"):
        assert_holds(assay_of(path, kind="mutation", profile="mutations"), expected.fillna({"KRAS": 0}))


@pytest.mark.parametrize(
    "text", ['"","x"\n"P01",1.5\n"P02",2\n', '"x"\n"P01" 1.5\n"P02" 2\n', "\tx\nP01\t1.5\nP02\t2\n"]
)
def test_a_table_of_one_column_keeps_its_header(tmp_path, text):
    assert_holds(assay_of(written(tmp_path, text)), pd.DataFrame({"x": [1.5, 2]}, PATIENTS[:2]))
    assert clinical_of(written(tmp_path, text)).column("x").values() == ["1.5", "2"]


def write_binary(table, path, form):
    import anndata
    import pyreadstat
    import rdata

    flat = table.reset_index(names="PATIENT_ID")
    table = table.set_axis(table.index.astype(object))
    writers = {
        "h5ad": lambda: anndata.AnnData(
            table.to_numpy(), *(pd.DataFrame(index=axis.astype(object)) for axis in table.axes)
        ).write_h5ad(path),
        "rds": lambda: rdata.write_rds(path, table),
        "rda": lambda: rdata.write_rda(path, {"rna": table}, compression="xz"),
        "sav": lambda: pyreadstat.write_sav(flat, str(path)),
        "dta": lambda: flat.to_stata(path, write_index=False),
        "xpt": lambda: pyreadstat.write_xport(flat, str(path)),
        "feather": lambda: flat.to_feather(path),
    }
    with anndata.settings.override(allow_write_nullable_strings=True):
        writers[form]()
    return path


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", ["h5ad", "rds", "rda", "sav", "dta", "xpt", "feather"])
def test_binary_formats_are_read_and_their_damage_named(tmp_path, form, monkeypatch):
    path = write_binary(TRUTH, tmp_path / f"assay.{form}", form)
    assert_holds(assay_of(path), TRUTH)
    if form != "feather":
        with monkeypatch.context() as patched, pytest.raises(InputError, match="more than 100 bytes"):
            patched.setattr(limits, "MOST_WHOLE_BYTES", 100)
            assay_of(path)
        with (
            monkeypatch.context() as patched,
            pytest.raises(InputError, match=r"pip install (anndata|rdata|pyreadstat)"),
        ):
            for name in ("anndata", "rdata", "pyreadstat"):
                patched.setitem(sys.modules, name, None)
            assay_of(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="cut off"):
        assay_of(path)


def test_value_labels_and_declared_gaps_of_spss_are_applied(tmp_path):
    import pyreadstat

    table = pd.DataFrame({"PATIENT_ID": [1.0, 2.0], "STATUS": [1.0, 0.0], "BMI": [22.5, 999]})
    labels = {"STATUS": {0: "control", 1: "case"}}
    pyreadstat.write_sav(table, str(tmp_path / "c.sav"), variable_value_labels=labels, missing_ranges={"BMI": [999]})
    found = clinical_of(tmp_path / "c.sav")
    assert (found.patients, found.column("STATUS").cells) == (("1", "2"), ("case", "control"))
    assert found.column("BMI").values() == ["22.5", ""]


def test_any_delimiter_can_be_named(tmp_path):
    path = written(tmp_path, TRUTH.rename_axis("id").to_csv(sep="|"))
    with pytest.raises(InputError, match="set `delimiter`"):
        assay_of(path)
    assert_holds(assay_of(path, delimiter="|"), TRUTH)


def test_a_file_that_is_no_table_is_named_with_the_tool_that_makes_one(tmp_path):
    (tmp_path / "calls").write_bytes(b"\x6c\x1b\x01" + bytes(50))
    with pytest.raises(InputError, match=r"PLINK \.bed file.*--recode A"):
        assay_of(tmp_path / "calls")


@pytest.mark.parametrize("filler", [b"\n", b"#\n", b",,,\n"])
def test_endless_blank_lines_are_refused(tmp_path, filler, monkeypatch):
    monkeypatch.setattr(limits, "MOST_IDLE_LINES", 1000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"id,a,b,c\nP01,1,2,3\n" + filler * 5000))
    with pytest.raises(InputError, match="more than 1,000 blank or comment lines"):
        assay_of(tmp_path / "a.gz")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_lone_umlaut_among_numbers_keeps_its_spelling(tmp_path, encoding):
    table = pd.DataFrame(np.arange(24_000).reshape(12, -1), PATIENTS).add_prefix("g").rename(columns={"g1999": "Kö"})
    table.T.to_csv(tmp_path / "a.csv", encoding=encoding)
    assert "Kö" in assay_of(tmp_path / "a.csv").features


@pytest.mark.parametrize("corner", ["PATIENT_ID", ""])
def test_a_clinical_table_may_have_patients_in_columns(tmp_path, corner):
    table = pd.DataFrame({"age": range(50, 62), "sex": ["f", "m"] * 6}, PATIENTS).T.rename_axis(corner)
    found = clinical_of(written(tmp_path, table))
    assert (found.patients, found.column("sex").cells) == (tuple(PATIENTS), ("f", "m") * 6)


def test_rows_of_one_patient_may_differ_in_columns_that_are_not_used(tmp_path):
    text = "PATIENT_ID,STAGE,DRUG,SITE\nP01,'--,a,[Completed]\nP01,II,b,[null]\nP01,ii,b,\nP02,I,c,x\n"
    table = clinical_of(written(tmp_path, text))
    assert (table.column("STAGE").values(), table.column("SITE").values()) == (["ii", "i"], ["", "x"])
    with pytest.raises(InputError, match=r'column DRUG: "P01" has rows that differ, "a", "b".*`where`'):
        table.column("DRUG")


@pytest.mark.parametrize(
    ("sample", "description", "expected"),
    [
        ("s", "Non-metastatic", "primary"),
        ("s", "Primary, no recurrence", "primary"),
        ("s", "Abnormal tissue", "primary"),
        ("s", "Normal-like", "primary"),
        ("s", "Metastasis of unknown primary", "metastasis"),
        ("s", "PDX", "model"),
        ("s", "Primary Xenograft Tissue", "model"),
        ("s", "Relapse", "recurrence"),
        ("s", "Non-tumor", "normal"),
        ("s", "SolidTissueNormal", "normal"),
        ("TCGA-AB-0001-40A", "", "recurrence"),
        ("TCGA-AB-0001-50A", "", "model"),
    ],
)
def test_sample_types_are_told_by_whole_words(tmp_path, sample, description, expected):
    table = clinical_of(written(tmp_path, f"PATIENT_ID\tSAMPLE_ID\tSAMPLE_TYPE\nP01\t{sample}\t{description}\n"))
    assert table.samples == {sample: ("P01", expected)}
