"""What is known of the files that pipelines write, as data.

Every pattern is a regular expression that must match a whole name, in any letter case. A dot stands where the name
has a space, since R turns spaces into dots.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

ANNOTATION = "annotations"
SUMMARY = "summary rows of a read counter"
DECOY = "decoys or contaminants"
CONTROL = "control probes"
METADATA = "sample metadata"


class Flag(NamedTuple):
    """A row whose cell in `column` matches `cell` is no measurement."""

    column: str
    cell: str
    cause: str


class Format(NamedTuple):
    name: str
    kind: str = ""
    """The likely kind of assay, for a drafted study file."""
    first_line: str = ""
    """Recognises the format by how the file begins."""
    header_start: str = ""
    """The first cell of the header, where other rows could pass for it."""
    columns: tuple[str, ...] = ()
    """Recognises the format by its header, which has all of these."""
    id: str = ""
    """The column of sample ids."""
    feature: tuple[str, ...] = ()
    """The column of feature names: the first of these that is there."""
    qualifier: str = ""
    """The column that tells features of one name apart."""
    value: tuple[str, ...] = ()
    """In a long table or one sample's file, the usual measure: the first of these that is there."""
    samples: tuple[str, ...] = ()
    """Where each sample has several columns, the usual ones: the first of these templates that fits."""
    features: str = ""
    """If any column is named like this, the others are no features."""
    bookkeeping: str = ""
    """Columns that are no features."""
    flags: tuple[Flag, ...] = ()
    optional_last: str = ""
    """A last column whose cell a row may leave out."""
    zero_is_missing: bool = False
    """An intensity of 0 stands for "not quantified"."""


PLAIN = Format("table")
VCF = Format(
    "VCF",
    "genotype",
    first_line="##fileformat=VCF.*",
    header_start="#CHROM",
    columns=("#?CHROM", "REF", "ALT", "FORMAT"),
    feature=("ID",),
    qualifier="ALT",
    bookkeeping="#?CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT",
    flags=(Flag("FILTER", r"(?!(PASS|\.)$).+", "variants that failed a filter"),),
)
MAF = Format("MAF", "mutation", columns=("Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification"))
GCT = Format("GCT", first_line=r"#1\.[23]\s*")
GEO = Format("GEO series matrix", "expression", first_line="!(Series|Sample)_.*", header_start="ID_REF")
ADAT = Format(
    "SomaScan",
    "protein",
    first_line=r"(\^HEADER|!Checksum)\b.*",
    columns=(r"HybControlNormScale|seq[._]\d{4,5}[._]\d+",),
    id="SampleId",
    features=r"(seq[._]|X)?\d{4,5}[-._]\d+([._]\d+)?",
    bookkeeping=r"Plate(Id|RunDate|Position)|ScannerID|SlideId|Subarray|PercentDilution|Barcode(2d)?|"
    r"Sample(Id|Type|Matrix|Name|Number|Group)|(HybControl)?NormScale.*|ANMLFractionUsed.*|RowCheck|TimePoint|"
    r"ExtIdentifier|SsfExtId|SiteId|TubeUniqueID|CLI|RMA",
    flags=(Flag("Type", "Hybridization Control.*|Non-(Biotin|Cleavable|Human)|Spuriomer", CONTROL),),
)

FORMATS = (
    VCF,
    MAF,
    GCT,
    GEO,
    ADAT,
    Format(
        "PLINK .raw",
        "genotype",
        columns=("#?IID", "#?FID|PAT|SEX|PHENOTYPE"),
        id="#?IID",
        bookkeeping=r"#?FID|SID|PAT|MAT|SEX|PHENOTYPE|PHENO\d+",
    ),
    Format(
        "PLINK .traw",
        "genotype",
        columns=("CHR", "SNP", "COUNTED"),
        feature=("SNP",),
        qualifier="COUNTED",
        bookkeeping="CHR|X?.C.M|POS|COUNTED|ALT",
    ),
    Format(
        "DIA-NN report",
        "protein",
        columns=("Run", "Protein.Group", "PG.MaxLFQ"),
        id="Run",
        feature=("Protein.Group",),
        value=("PG.MaxLFQ",),
        zero_is_missing=True,
    ),
    Format(
        "DIA-NN matrix",
        "protein",
        columns=("Protein.Group", "Protein.Names"),
        zero_is_missing=True,
        feature=("Precursor.Id", "Protein.Group"),
        bookkeeping="N.(Proteotypic.)?Sequences|Proteotypic|Precursor.Charge",
    ),
    Format(
        "MaxQuant",
        "protein",
        columns=("(T..)?(Majority.)?Protein.IDs|(C..)?Potential.contaminant",),
        zero_is_missing=True,
        feature=("Protein.IDs", "Majority.protein.IDs"),
        samples=("LFQ intensity {id}", "Intensity {id}"),
        flags=(
            Flag("(C..)?(Reverse|Decoy)", r"\+", DECOY),
            Flag("(C..)?(Potential.)?contaminant", r"\+", DECOY),
            Flag("(C..)?Only.identified.by.site", r"\+", "proteins only identified by a modification site"),
        ),
    ),
    Format(
        "FragPipe",
        "protein",
        columns=("Protein.ID", "Protein.Probability"),
        zero_is_missing=True,
        samples=("{id} MaxLFQ Intensity", "{id} Intensity"),
    ),
    Format(
        "Olink",
        "protein",
        columns=("SampleID", "OlinkID|Assay", "NPX"),
        id="SampleID",
        feature=("Assay", "OlinkID"),
        qualifier="OlinkID",
        value=("NPX",),
        flags=(Flag("AssayType|Assay_Type", "(ext|inc|amp|det)_ctrl", CONTROL),),
    ),
    Format("GenomeStudio methylation", "methylation", columns=(".+AVG_Beta",), samples=("{id}.AVG_Beta",)),
    Format("GenomeStudio expression", "expression", columns=(".+AVG_Signal",), samples=("{id}.AVG_Signal",)),
    Format("Firehose methylation", "methylation", columns=(".+ Beta_value",), samples=("{id} Beta_value",)),
    Format("featureCounts", "expression", columns=("Geneid", "Chr", "Strand", "Length")),
    Format("RSEM", "expression", columns=("effective_length", "expected_count", "TPM"), value=("TPM",)),
    Format("Salmon", "expression", columns=("EffectiveLength", "TPM", "NumReads"), value=("TPM",)),
    Format("kallisto", "expression", columns=("eff_length", "est_counts", "tpm"), value=("tpm",)),
    Format("GDC gene counts", "expression", columns=("unstranded", "tpm_unstranded"), value=("tpm_unstranded",)),
    Format(
        "GDC miRNA",
        "mirna",
        columns=("miRNA_ID", "reads_per_million_miRNA_mapped"),
        value=("reads_per_million_miRNA_mapped",),
    ),
    Format(
        "MetaPhlAn",
        "microbiome",
        first_line="#mpa_v.*",
        header_start="#?clade_name",
        columns=("#?clade_name",),
        value=("relative_abundance",),
        bookkeeping="NCBI_tax_id|clade_taxid",
        optional_last="additional_species",
    ),
    Format(
        "BIOM table", "microbiome", first_line="#.Constructed.from.biom.*", header_start="#OTU ID", columns=("#OTU ID",)
    ),
)

NEVER_FEATURES: Mapping[str, str] = {
    ANNOTATION: "entrez(.?gene)?(.?id)?|hugo.symbol|gene.id|locus.id|cytoband|chromosome|start|end|genomic.coordinate|"
    r"total|unnamed: \d+|\.\.\.\d+",
    SUMMARY: "(X?__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|"
    "N_(unmapped|multimapping|noFeature|ambiguous)|Unassigned_[a-z_]+|"
    r"(UNMAPPED|UNINTEGRATED|UNGROUPED)(\|.*)?",
    DECOY: r"(REV__|CON__|DECOY_|contam_(sp|tr)\||(?-i:(Cont|contam)_[A-Z]\d)|rev_(sp|tr)\|).*",
    CONTROL: r"ERCC-\d{5}|(?-i:(POS|NEG)_[A-H](\(.*\))?)",
    METADATA: r"batch|plate|plex|well|(batch|plate|sample|subject|patient).?(id|number)|(run|injection).?order|class|"
    r"label|phenotype|outcome|responder|numOtus|QC\W.*",
}
"""Names that mean the same in a table of any origin, by cause."""
NOT_MOLECULES: Mapping[str, str] = {
    ANNOTATION: "fid|pat|mat|chr|strand|length|(effective|gene).length|index",
    METADATA: "age|sex|gender|group|condition|response|diagnosis|rin|lib(rary)?.?size",
}
"""More such names, for the kinds of assay whose features are molecules."""
TOTALS = "(grand )?totals?|sum|mean|average"
"""Stands in place of an id in a spreadsheet's last row."""
NOT_A_PATIENT = r"CDE_ID:\d*"
"""The id in a further row of the header of TCGA's biotab files."""
ID_LIKE = r"(.*[\W_])?(id|ids|barcode)|.*(sample|subject|patient|participant|case|donor).*|.*(?-i:ID|Id)"
"""The names of columns that hold ids."""
FEATURE_LIKE = (
    r".*(gene|protein|peptide|analyte|assay|feature|metabolite|compound|variable|tax|species|otu|probe|marker).*"
)
NEVER_MEASURES = r".*(detection|p.?val).*"
"""Columns that accompany each sample's values, and are never the values themselves."""

KIND_OF_FEATURES: Mapping[str, str] = {
    "methylation": r"cg\d{6,}.*",
    "mirna": r"(\w{3}[-._])?(mir|let)[-._]?\d.*|MIMAT\d+",
    "genotype": r"rs\d+.*",
    "microbiome": r"(.*\W)?[dkpcofgs]__.*|(otu|asv)_?\d+",
    "metabolite": r"HMDB\d+|M\d+T\d+.*",
    "protein": r"[OPQ]\d[A-Z\d]{3}\d(\W.*)?",
    "imaging": r"(original|wavelet|log.sigma)\W*\w+",
}
"""For a drafted study file: the kind of assay whose features are named like this."""
KIND_OF_FILES: Mapping[str, str] = {
    "mirna": "mi(cro)?.?rna|mir",
    "methylation": r"meth\w*|betas?|hm450|epic",
    "copy_number": r"cn[av]s?|gistic\w*|copy.?number|log2cna",
    "mutation": r"mut\w*|maf|snvs?|somatic",
    "protein": r"prot\w*|rppa|olink|npx|soma\w*|lfq",
    "metabolite": r"metabol\w*|metabs?|met|lipid\w*|nmr",
    "microbiome": r"microb\w*|otus?|asvs?|taxa|species|16s|metaphlan",
    "genotype": r"geno\w*|snps?|gwas|dosages?",
    "imaging": r"radiom\w*|imag\w*",
    "expression": r"m?rna\w*|expr\w*|counts?|tpm|fpkm|rsem|microarray|transcript\w*",
}
"""Likewise, by a word in the file's name."""

UNREADABLE: Mapping[bytes, tuple[str, str]] = {
    b"\x6c\x1b\x01": ("a PLINK .bed file", "plink --recode A"),
    b"\x6c\x1b\x10": ("a PLINK .pgen file", "plink2 --export A"),
    b"BCF\x02": ("a BCF file", "bcftools view -Oz"),
    b"BAM\x01": ("a BAM file of reads", "a read counter such as featureCounts"),
    b"IDAT": ("an Illumina IDAT file", "minfi or sesame"),
    b"%%MatrixMarket": ("a Matrix Market file, which has no names", "anndata, as h5ad"),
    b"MATLAB ": ("a MATLAB file", "writetable"),
    b"\x93NUMPY": ("a NumPy array, which has no names", "pandas, as Parquet"),
    b"\x80\x04\x95": ("a pickle, which could run code", "pandas, as Parquet"),
    b"\x80\x05\x95": ("a pickle, which could run code", "pandas, as Parquet"),
}
"""By their first bytes: what such a file is, and what makes a table of it."""


def fits(pattern: str, text: str) -> bool:
    return bool(pattern) and re.fullmatch(pattern, text, re.IGNORECASE) is not None


def column_like(names: list[str], *patterns: str) -> int | None:
    """The first column that fits the first pattern that any fits. Only the ends of a very wide header are searched."""
    positions = range(len(names)) if len(names) <= 4000 else [*range(2000), *range(len(names) - 2000, len(names))]
    for pattern in filter(None, patterns):
        expression = re.compile(pattern, re.IGNORECASE)
        for position in positions:
            if expression.fullmatch(names[position]):
                return position
    return None


def format_of_first_line(line: str) -> Format:
    return next((known for known in FORMATS if fits(known.first_line, line[:1000])), PLAIN)


def has_columns_of(known: Format, names: list[str]) -> bool:
    return bool(known.columns) and all(column_like(names, pattern) is not None for pattern in known.columns)


def format_of_header(names: list[str]) -> Format:
    """A format's own columns come first or last, so only the ends of a wide header are searched."""
    ends = names if len(names) <= 600 else names[:500] + names[-100:]
    return next((known for known in FORMATS if has_columns_of(known, ends)), PLAIN)
