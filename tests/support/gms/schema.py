"""The part of DataHub's GraphQL schema that Mycelium uses, and DataHub's cost of a query."""

import json
from functools import cache
from pathlib import Path

import graphql

_RELATED = "relationships(input: RelationshipsInput!): EntityRelationshipsResult"
_ENTITY = f"urn: String! type: EntityType! {_RELATED}"
_LINEAGE = "lineage(input: LineageInput!): EntityLineageResult"
_STORED = "aspects(input: AspectParams): [RawAspect!]"
_OWNED = "ownership: Ownership structuredProperties: StructuredProperties"
_LABELLED = "tags: GlobalTags glossaryTerms: GlossaryTerms domain: DomainAssociation"
_PRESENT = "exists: Boolean status: Status"
_HEALTH = "health: [Health!] incidents(state: IncidentState, count: Int): EntityIncidentsResult"
_NOTED = f"{_ENTITY} {_STORED} {_OWNED} institutionalMemory: InstitutionalMemory"
_ASSET = f"{_NOTED} {_LABELLED} {_PRESENT} deprecation: Deprecation"
_PLACED = "container: Container subTypes: SubTypes"
_NAMED = "name: String! description: String"
_LINKED = "implements Entity & EntityWithRelationships"
_VIEWS = "viewCount: Int viewCountLast30Days: Int uniqueUserCountLast30Days: Int"
_EDITED = ("Dataset", "Dashboard", "Chart", "DataJob", "DataFlow", "Container", "MLModel")
_DOCUMENTED = (*_EDITED, "Domain", "DataProduct", "GlossaryTerm")
_PASSED = ("MLFeature", "MLFeatureTable", "MLPrimaryKey", "MLModelGroup")
_SEARCH = "query: String{} start: Int count: Int types: [EntityType!] orFilters: [AndFilterInput!]"

_TYPES = {
    "Query": """entity(urn: String!): Entity entities(urns: [String!]!): [Entity]
        entityExists(urn: String!): Boolean me: AuthenticatedUser appConfig: AppConfig
        searchAcrossEntities(input: SearchAcrossEntitiesInput!): SearchResults
        scrollAcrossEntities(input: ScrollAcrossEntitiesInput!): ScrollResults
        aggregateAcrossEntities(input: AggregateAcrossEntitiesInput!): AggregateResults
        searchAcrossLineage(input: SearchAcrossLineageInput!): SearchAcrossLineageResults
        listQueries(input: ListQueriesInput!): ListQueriesResult
        getGrantedPrivileges(input: GetGrantedPrivilegesInput!): Privileges""",
    "Mutation": """updateDescription(input: DescriptionUpdateInput!): Boolean
        updateCorpGroupProperties(urn: String!, input: CorpGroupUpdateInput!): CorpGroup
        addLink(input: AddLinkInput!): Boolean removeLink(input: RemoveLinkInput!): Boolean
        createTag(input: CreateTagInput!): String addTags(input: AddTagsInput!): Boolean
        removeTag(input: TagAssociationInput!): Boolean
        addTerms(input: AddTermsInput!): Boolean removeTerm(input: TermAssociationInput!): Boolean
        addOwners(input: AddOwnersInput!): Boolean removeOwner(input: RemoveOwnerInput!): Boolean
        setDomain(entityUrn: String!, domainUrn: String!): Boolean
        unsetDomain(entityUrn: String!): Boolean
        updateDeprecation(input: UpdateDeprecationInput!): Boolean
        createStructuredProperty(input: CreateStructuredPropertyInput!): StructuredPropertyEntity!
        upsertStructuredProperties(input: UpsertStructuredPropertiesInput!): StructuredProperties!
        removeStructuredProperties(input: RemoveStructuredPropertiesInput!): StructuredProperties!
        raiseIncident(input: RaiseIncidentInput!): String
        updateIncidentStatus(urn: String!, input: IncidentStatusInput!): Boolean """
    + " ".join(f"update{t}(urn: String!, input: {t}UpdateInput!): {t}" for t in _EDITED[1:5]),
    f"Dataset {_LINKED}": f"""{_ASSET} {_LINEAGE} {_HEALTH} {_PLACED} name: String!
        properties: DatasetProperties editableProperties: DatasetEditableProperties
        statsSummary: DatasetStatsSummary siblings: SiblingProperties
        schemaMetadata: SchemaMetadata editableSchemaMetadata: EditableSchemaMetadata
        fineGrainedLineages: [FineGrainedLineage!] viewProperties: ViewProperties
        operations(limit: Int): [Operation!] testResults: TestResults
        datasetProfiles(limit: Int, filter: FilterInput): [DatasetProfile!]
        runs(count: Int, direction: RelationshipDirection!): DataProcessInstanceResult
        assertions(count: Int): EntityAssertionsResult privileges: EntityPrivileges""",
    **{
        f"{t} {_LINKED}": f"""{_ASSET} {_LINEAGE} {_HEALTH} {_PLACED} inputFields: InputFields
            properties: {t}Properties editableProperties: {t}EditableProperties
            statsSummary: {t}StatsSummary"""
        for t in ("Dashboard", "Chart")
    },
    f"DataJob {_LINKED}": f"""{_ASSET} {_LINEAGE} {_HEALTH} {_PLACED} dataFlow: DataFlow
        properties: DataJobProperties editableProperties: DataJobEditableProperties
        inputOutput: DataJobInputOutput runs(count: Int): DataProcessInstanceResult""",
    f"DataFlow {_LINKED}": f"""{_ASSET} {_LINEAGE} {_HEALTH} container: Container
        properties: DataFlowProperties editableProperties: DataFlowEditableProperties""",
    "Container implements Entity": f"""{_ASSET} {_PLACED} platform: DataPlatform!
        properties: ContainerProperties editableProperties: ContainerEditableProperties""",
    f"MLModel {_LINKED}": f"""{_ASSET} {_LINEAGE}
        properties: MLModelProperties editableProperties: MLModelEditableProperties""",
    **{f"{t} {_LINKED}": f"{_ENTITY} {_PRESENT} {_LINEAGE}" for t in _PASSED},
    f"Restricted {_LINKED}": f"{_ENTITY} {_LINEAGE}",
    f"DataProcessInstance {_LINKED}": f"""{_ENTITY} {_PRESENT} {_LINEAGE} externalUrl: String
        state(limit: Int): [DataProcessRunEvent]""",
    "Domain implements Entity": f"""{_NOTED} properties: DomainProperties
        parentDomains: ParentDomainsResult""",
    "DataProduct implements Entity": f"{_NOTED} {_LABELLED} properties: DataProductProperties",
    "GlossaryTerm implements Entity": f"""{_NOTED} exists: Boolean deprecation: Deprecation
        domain: DomainAssociation properties: GlossaryTermProperties
        parentNodes: ParentNodesResult""",
    "GlossaryNode implements Entity": f"{_ENTITY} properties: GlossaryNodeProperties",
    "Tag implements Entity": f"{_ENTITY} {_STORED} ownership: Ownership properties: TagProperties",
    "CorpUser implements Entity": f"""{_ENTITY} {_STORED} exists: Boolean
        tags: GlobalTags globalTags: GlobalTags properties: CorpUserProperties
        editableProperties: CorpUserEditableProperties""",
    "CorpGroup implements Entity": f"""{_ENTITY} {_STORED} {_OWNED} exists: Boolean
        properties: CorpGroupProperties editableProperties: CorpGroupEditableProperties""",
    "Assertion implements Entity": f"""{_ENTITY} {_STORED} info: AssertionInfo
        runEvents(status: AssertionRunStatus, limit: Int): AssertionRunEventsResult""",
    "Incident implements Entity": f"""{_ENTITY} title: String description: String
        incidentType: IncidentType! created: AuditStamp! status: IncidentStatus!""",
    "Test implements Entity": f"{_ENTITY} name: String! category: String!",
    "QueryEntity implements Entity": f"{_ENTITY} properties: QueryProperties",
    "DataPlatform implements Entity": _ENTITY,
    "OwnershipTypeEntity implements Entity": f"{_ENTITY} info: OwnershipTypeInfo",
    "SchemaFieldEntity implements Entity": f"{_ENTITY} documentation: Documentation "
    "fieldPath: String!",
    "StructuredPropertyEntity implements Entity": f"""{_ENTITY}
        definition: StructuredPropertyDefinition!""",
    "DatasetProperties": f"{_NAMED} qualifiedName: String externalUrl: String "
    "lastModified: AuditStamp! customProperties: [CustomPropertiesEntry!]",
    **dict.fromkeys(("CustomPropertiesEntry", "StringMapEntry"), "key: String! value: String"),
    "ContainerProperties": f"{_NAMED} qualifiedName: String externalUrl: String",
    **dict.fromkeys(
        ("DashboardProperties", "ChartProperties"),
        f"{_NAMED} externalUrl: String lastRefreshed: Long",
    ),
    **dict.fromkeys(
        ("DataJobProperties", "DataFlowProperties", "DataProductProperties"),
        f"{_NAMED} externalUrl: String",
    ),
    **dict.fromkeys(
        ("DomainProperties", "TagProperties", "GlossaryNodeProperties", "OwnershipTypeInfo"), _NAMED
    ),
    "MLModelProperties": "name: String description: String externalUrl: String",
    "GlossaryTermProperties": f"{_NAMED} definition: String!",
    "CorpUserProperties": "displayName: String fullName: String email: String",
    "CorpGroupProperties": "displayName: String description: String email: String",
    "CorpUserEditableProperties": "displayName: String email: String",
    **{f"{t}EditableProperties": "description: String" for t in (*_EDITED, "CorpGroup")},
    "DatasetStatsSummary": "queryCountLast30Days: Int uniqueUserCountLast30Days: Int",
    "DashboardStatsSummary": _VIEWS,
    "ChartStatsSummary": _VIEWS,
    "DashboardUsageQueryResult": "aggregations: DashboardUsageQueryResultAggregations",
    "DashboardUsageQueryResultAggregations": "viewsCount: Int uniqueUserCount: Int",
    "AuditStamp": "time: Long! actor: String",
    "Status": "removed: Boolean!",
    "SubTypes": "typeNames: [String!]",
    "Deprecation": "deprecated: Boolean! note: String",
    "RawAspect": "aspectName: String! payload: String",
    "Ownership": "owners: [Owner!]",
    "Owner": "owner: OwnerType! type: OwnershipType ownershipType: OwnershipTypeEntity",
    "GlobalTags": "tags: [TagAssociation!]",
    "TagAssociation": "tag: Tag!",
    "GlossaryTerms": "terms: [GlossaryTermAssociation!]",
    "GlossaryTermAssociation": "term: GlossaryTerm!",
    "DomainAssociation": "domain: Domain!",
    "ParentDomainsResult": "domains: [Entity!]!",
    "ParentNodesResult": "nodes: [GlossaryNode!]!",
    "StructuredProperties": "properties: [StructuredPropertiesEntry!]",
    "StructuredPropertiesEntry": """structuredProperty: StructuredPropertyEntity!
        values: [PropertyValue]! valueEntities: [Entity]""",
    "StructuredPropertyDefinition": "qualifiedName: String! displayName: String",
    "StringValue": "stringValue: String!",
    "NumberValue": "numberValue: Float!",
    "SiblingProperties": "isPrimary: Boolean siblings: [Entity]",
    "EntityRelationshipsResult": "total: Int relationships: [EntityRelationship!]!",
    "EntityRelationship": "entity: Entity",
    "EntityLineageResult": "total: Int filtered: Int relationships: [LineageRelationship!]!",
    "LineageRelationship": "entity: Entity",
    "SchemaMetadata": "primaryKeys: [String!] fields: [SchemaField!]! "
    "foreignKeys: [ForeignKeyConstraint]",
    "SchemaField": """fieldPath: String! nativeDataType: String description: String
        nullable: Boolean! isPartOfKey: Boolean tags: GlobalTags glossaryTerms: GlossaryTerms
        schemaFieldEntity: SchemaFieldEntity""",
    "EditableSchemaMetadata": "editableSchemaFieldInfo: [EditableSchemaFieldInfo!]!",
    "EditableSchemaFieldInfo": """fieldPath: String! description: String tags: GlobalTags
        glossaryTerms: GlossaryTerms""",
    "Documentation": "documentations: [DocumentationAssociation!]!",
    "DocumentationAssociation": "documentation: String!",
    "FineGrainedLineage": "upstreams: [SchemaFieldRef!] downstreams: [SchemaFieldRef!]",
    "SchemaFieldRef": "urn: String! path: String!",
    "DataJobInputOutput": "fineGrainedLineages: [FineGrainedLineage!]",
    "InputFields": "fields: [InputField]",
    "InputField": "schemaFieldUrn: String schemaField: SchemaField",
    "Health": "type: HealthStatusType! status: HealthStatus!",
    "Operation": """timestampMillis: Long! lastUpdatedTimestamp: Long!
        operationType: OperationType! customOperationType: String numAffectedRows: Long""",
    "DatasetProfile": """timestampMillis: Long! rowCount: Long sizeInBytes: Long
        fieldProfiles: [DatasetFieldProfile!]""",
    "DatasetFieldProfile": """fieldPath: String! nullCount: Long uniqueCount: Long
        min: String max: String mean: String stdev: String""",
    "EntityAssertionsResult": "total: Int! assertions: [Assertion!]!",
    "AssertionInfo": "type: AssertionType! description: String",
    "AssertionRunEventsResult": "runEvents: [AssertionRunEvent!]!",
    "AssertionRunEvent": "timestampMillis: Long! result: AssertionResult",
    "AssertionResult": """type: AssertionResultType! externalUrl: String
        nativeResults: [StringMapEntry!]""",
    "EntityIncidentsResult": "total: Int! incidents: [Incident!]!",
    "IncidentStatus": "state: IncidentState! message: String lastUpdated: AuditStamp!",
    "DataProcessInstanceResult": "runs: [DataProcessInstance]",
    "DataProcessRunEvent": """timestampMillis: Long! status: DataProcessRunStatus
        result: DataProcessInstanceRunResult""",
    "DataProcessInstanceRunResult": "resultType: DataProcessInstanceRunResultType",
    "TestResults": "passing: [TestResult!]! failing: [TestResult!]!",
    "TestResult": "test: Test",
    "InstitutionalMemory": "elements: [InstitutionalMemoryMetadata!]!",
    "InstitutionalMemoryMetadata": "url: String! label: String!",
    "ViewProperties": "logic: String! formattedLogic: String",
    "ListQueriesResult": "total: Int! queries: [QueryEntity!]!",
    "QueryProperties": "name: String statement: QueryStatement!",
    "QueryStatement": "value: String!",
    "SearchResults": "total: Int! searchResults: [SearchResult!]!",
    "ScrollResults": "total: Int! searchResults: [SearchResult!]!",
    "ForeignKeyConstraint": """sourceFields: [SchemaFieldEntity] foreignDataset: Dataset
        foreignFields: [SchemaFieldEntity]""",
    "AggregateResults": "facets: [FacetMetadata!]",
    "FacetMetadata": "field: String! aggregations: [AggregationMetadata!]!",
    "AggregationMetadata": "count: Long!",
    "SearchResult": "entity: Entity!",
    "SearchAcrossLineageResults": "total: Int! searchResults: [SearchAcrossLineageResult!]!",
    "SearchAcrossLineageResult": "degree: Int! entity: Entity!",
    "AuthenticatedUser": "corpUser: CorpUser!",
    "AppConfig": "appVersion: String",
    "EntityPrivileges": "canViewDatasetOperations: Boolean canViewDatasetProfile: Boolean",
    "Privileges": "privileges: [String!]!",
}
_SUBRESOURCE = "subResourceType: SubResourceType subResource: String"
_INPUTS = {
    "SearchAcrossEntitiesInput": f"{_SEARCH.format('!')} searchFlags: SearchFlags",
    "ScrollAcrossEntitiesInput": """query: String! count: Int types: [EntityType!]
        orFilters: [AndFilterInput!] searchFlags: SearchFlags sortInput: SearchSortInput""",
    "AggregateAcrossEntitiesInput": """query: String! types: [EntityType!] facets: [String]
        orFilters: [AndFilterInput!] searchFlags: SearchFlags""",
    "SearchSortInput": "sortCriteria: [SortCriterion!]",
    "SortCriterion": "field: String! sortOrder: SortOrder!",
    "SearchAcrossLineageInput": f"""{_SEARCH.format("")} searchFlags: SearchFlags urn: String
        direction: LineageDirection!""",
    "SearchFlags": """fulltext: Boolean skipCache: Boolean skipAggregates: Boolean
        skipHighlighting: Boolean includeSoftDeleted: Boolean""",
    "AndFilterInput": "and: [FacetFilterInput!]",
    "FilterInput": "and: [FacetFilterInput!]!",
    "FacetFilterInput": "field: String! values: [String!] negated: Boolean "
    "condition: FilterOperator",
    "RelationshipsInput": """types: [String!]! direction: RelationshipDirection! count: Int
        includeSoftDelete: Boolean""",
    "LineageInput": """direction: LineageDirection! count: Int separateSiblings: Boolean
        includeGhostEntities: Boolean""",
    "AspectParams": "aspectNames: [String!]",
    "ListQueriesInput": "datasetUrn: String start: Int count: Int",
    "GetGrantedPrivilegesInput": "actorUrn: String! resourceSpec: ResourceSpec",
    "ResourceSpec": "resourceType: EntityType! resourceUrn: String!",
    "DescriptionUpdateInput": f"description: String! resourceUrn: String! {_SUBRESOURCE}",
    **{f"{t}UpdateInput": f"editableProperties: {t}EditablePropertiesUpdate" for t in _EDITED[1:5]},
    **{f"{t}EditablePropertiesUpdate": "description: String!" for t in _EDITED[1:5]},
    "CorpGroupUpdateInput": "description: String",
    "AddLinkInput": "linkUrl: String! label: String! resourceUrn: String!",
    "RemoveLinkInput": "linkUrl: String! resourceUrn: String!",
    "CreateTagInput": "id: String name: String!",
    "AddTagsInput": f"tagUrns: [String!]! resourceUrn: String! {_SUBRESOURCE}",
    "TagAssociationInput": f"tagUrn: String! resourceUrn: String! {_SUBRESOURCE}",
    "AddTermsInput": f"termUrns: [String!]! resourceUrn: String! {_SUBRESOURCE}",
    "TermAssociationInput": f"termUrn: String! resourceUrn: String! {_SUBRESOURCE}",
    "AddOwnersInput": "owners: [OwnerInput!]! resourceUrn: String!",
    "OwnerInput": """ownerUrn: String! ownerEntityType: OwnerEntityType! type: OwnershipType
        ownershipTypeUrn: String""",
    "RemoveOwnerInput": "ownerUrn: String! ownershipTypeUrn: String resourceUrn: String!",
    "UpdateDeprecationInput": """urn: String! deprecated: Boolean! decommissionTime: Long
        note: String replacement: String""",
    "CreateStructuredPropertyInput": """id: String qualifiedName: String displayName: String
        valueType: String! cardinality: PropertyCardinality entityTypes: [String!]!""",
    "UpsertStructuredPropertiesInput": """assetUrn: String!
        structuredPropertyInputParams: [StructuredPropertyInputParams!]!""",
    "StructuredPropertyInputParams": "structuredPropertyUrn: String! "
    "values: [PropertyValueInput!]!",
    "PropertyValueInput": "stringValue: String numberValue: Float",
    "RemoveStructuredPropertiesInput": "assetUrn: String! structuredPropertyUrns: [String!]!",
    "RaiseIncidentInput": """type: IncidentType! title: String description: String
        resourceUrn: String priority: IncidentPriority""",
    "IncidentStatusInput": "state: IncidentState! message: String",
}
_ENUMS = {
    "EntityType": """DATASET DASHBOARD CHART DATA_JOB DATA_FLOW CONTAINER DOMAIN DATA_PRODUCT
        GLOSSARY_TERM GLOSSARY_NODE TAG CORP_USER CORP_GROUP MLMODEL MLMODEL_GROUP MLFEATURE
        MLFEATURE_TABLE MLPRIMARY_KEY DATA_PROCESS_INSTANCE INCIDENT ASSERTION RESTRICTED
        QUERY""",
    "OwnershipType": """TECHNICAL_OWNER BUSINESS_OWNER DATA_STEWARD NONE CUSTOM DATAOWNER
        DEVELOPER DELEGATE PRODUCER STAKEHOLDER CONSUMER""",
    "FilterOperator": "EQUAL IEQUAL CONTAIN START_WITH END_WITH EXISTS GREATER_THAN",
    "SortOrder": "ASCENDING DESCENDING",
    "DataProcessRunStatus": "STARTED COMPLETE",
    "RelationshipDirection": "INCOMING OUTGOING",
    "LineageDirection": "UPSTREAM DOWNSTREAM",
    "HealthStatusType": "INCIDENTS ASSERTIONS",
    "HealthStatus": "PASS FAIL",
    "OperationType": "INSERT UPDATE DELETE CREATE ALTER DROP UNKNOWN CUSTOM",
    "AssertionType": "DATASET FRESHNESS VOLUME SQL FIELD DATA_SCHEMA CUSTOM",
    "AssertionRunStatus": "COMPLETE",
    "AssertionResultType": "INIT SUCCESS FAILURE ERROR",
    "IncidentType": "FRESHNESS VOLUME FIELD SQL DATA_SCHEMA OPERATIONAL CUSTOM",
    "OwnerEntityType": "CORP_USER CORP_GROUP",
    "IncidentPriority": "LOW MEDIUM HIGH CRITICAL",
    "IncidentState": "ACTIVE RESOLVED",
    "DataProcessInstanceRunResultType": "SUCCESS FAILURE SKIPPED UP_FOR_RETRY",
    "SubResourceType": "DATASET_FIELD",
    "PropertyCardinality": "SINGLE MULTIPLE",
}
_BASE = f"""
scalar Long
interface Entity {{ {_ENTITY} }}
interface EntityWithRelationships implements Entity {{ {_ENTITY} {_LINEAGE} }}
extend type Dashboard {{ usageStats(startTimeMillis: Long): DashboardUsageQueryResult }}
union OwnerType = CorpUser | CorpGroup
union PropertyValue = StringValue | NumberValue
"""
_SINCE_1_4 = f"""
extend enum EntityType {{ DOCUMENT }}
extend input RemoveLinkInput {{ label: String }}
enum DocumentState {{ PUBLISHED UNPUBLISHED }}
type Document implements Entity {{
  {_ENTITY} {_STORED} {_OWNED} {_LABELLED}
  exists: Boolean subType: String platform: DataPlatform! info: DocumentInfo
}}
type DocumentInfo {{
  title: String contents: DocumentContent! status: DocumentStatus
  relatedAssets: [DocumentRelatedAsset!]
}}
type DocumentContent {{ text: String! }}
type DocumentStatus {{ state: DocumentState! }}
type DocumentRelatedAsset {{ asset: Entity! }}
type RelatedDocumentsResult {{ total: Int! documents: [Document!]! }}
input RelatedDocumentsInput {{ count: Int }}
input DocumentContentInput {{ text: String! }}
input CreateDocumentInput {{
  id: String title: String state: DocumentState contents: DocumentContentInput!
  relatedAssets: [String!]
}}
input UpdateDocumentContentsInput {{ urn: String! title: String contents: DocumentContentInput }}
input UpdateDocumentStatusInput {{ urn: String! state: DocumentState! }}
input UpdateDocumentRelatedEntitiesInput {{ urn: String! relatedAssets: [String!] }}
extend type Mutation {{
  createDocument(input: CreateDocumentInput!): String!
  updateDocumentContents(input: UpdateDocumentContentsInput!): Boolean!
  updateDocumentStatus(input: UpdateDocumentStatusInput!): Boolean!
  updateDocumentRelatedEntities(input: UpdateDocumentRelatedEntitiesInput!): Boolean!
}}
""" + "\n".join(
    f"extend type {t} {{ relatedDocuments(input: RelatedDocumentsInput!): RelatedDocumentsResult }}"
    for t in _DOCUMENTED
)


@cache
def own_schema(documents=True):
    blocks = [
        f"{keyword} {name} {{ {body} }}"
        for keyword, table in (("type", _TYPES), ("input", _INPUTS), ("enum", _ENUMS))
        for name, body in table.items()
    ]
    return graphql.build_schema("\n".join([_BASE, *blocks, _SINCE_1_4 * documents]))


@cache
def full_schema(path: Path):
    """From a file of introspection data."""
    return graphql.build_client_schema(json.loads(path.read_bytes()))


def complexity(document, variables=None):
    """Each field costs 1, each time that its fragment is spread. No variables: nothing skipped."""
    fragments = {
        each.name.value: each
        for each in document.definitions
        if isinstance(each, graphql.FragmentDefinitionNode)
    }

    def is_included(node):
        conditions = [
            d.arguments[0].value for d in node.directives or () if d.name.value == "include"
        ]
        return variables is None or all(variables.get(c.name.value) for c in conditions)

    @cache
    def fragment_cost(name):
        return cost(fragments[name])

    def cost(node):
        if isinstance(node, graphql.FragmentSpreadNode):
            return fragment_cost(node.name.value)
        inner = node.selection_set.selections if node.selection_set else ()
        return isinstance(node, graphql.FieldNode) + sum(map(cost, filter(is_included, inner)))

    operations = (d for d in document.definitions if isinstance(d, graphql.OperationDefinitionNode))
    return max(map(cost, operations))
